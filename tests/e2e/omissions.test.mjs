// An agent believes "No matches found" and "does not exist".

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { fifo, link, numbered, snapshot } from './support/files.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { TOKEN } from './support/secrets.mjs';

const NFC = 'caf\u00e9';
const NFD = 'cafe\u0301';

/** Resolves to a call's answer and its notes, with the project's path taken out. */
async function serveAnswers(box, flags) {
  const { agent } = await serveMcp(box, flags);
  const ask = async (tool, params) => {
    const { failed, text, reply } = await agent.call(tool, params);
    assert.ok(!failed, text);
    const [answer, notes] = reply.content.map((it) => it.text.replaceAll(`${box.project}/`, ''));
    return { answer, notes: notes ?? '' };
  };
  return {
    agent,
    ask,
    grep: (query, more) => ask('search_files_content', { query, ...more }),
    find: (pattern, more) => ask('search_files', { path: '.', pattern, ...more }),
  };
}

test('a place that is named is searched, however .gitignore covers it', async (t) => {
  const box = scratch(t, { 'scripts/deep/run.sh': 'needle' });
  const { grep, find } = await serveAnswers(box);
  const match = { answer: 'scripts/deep/run.sh:1:needle', notes: '' };
  for (const [outer, inner] of [
    ['scripts', ''],
    ['scripts/*', ''],
    ['/scripts/**', ''],
    ['*', ''],
    ['scripts/*\n!scripts/keep', ''],
    ['', '*'],
  ]) {
    box.plant({ '.gitignore': outer, 'scripts/.gitignore': inner });
    assert.deepEqual(await grep('needle', { path: 'scripts' }), match, outer);
    assert.equal((await find('*.sh', { path: 'scripts' })).answer, 'scripts/deep/run.sh');
    const { answer, notes } = await grep('needle');
    assert.equal(answer, 'No matches found');
    assert.match(notes, /\.gitignore; set include_ignored.*scripts\//);
  }
  box.plant({ '.gitignore': 'scripts/', 'scripts/.gitignore': '' });
  assert.deepEqual(await grep('needle', { pattern: 'scripts/**/*.sh' }), match);
  assert.equal((await find('scripts/**/*.sh')).answer, 'scripts/deep/run.sh');
});

const MIXED = {
  '.gitignore': '*.log\n.env\n',
  '.env': 'needle',
  '.ssh/notes.log': 'needle',
  'key.pem': fifo,
  'a.txt': 'needle',
  'image.png': Buffer.from('\x89PNG\0\0needle', 'latin1'),
  'wide.txt': Buffer.from('\ufeffneedle\n', 'utf16le'),
  'real/b.txt': '',
  shared: link('real'),
  pipe: fifo,
  ...numbered(7, (number) => [`${number}.log`, 'needle']),
};

test('each kind of omission is noted, but nothing that is hidden', async (t) => {
  const { ask, grep, find } = await serveAnswers(scratch(t, MIXED));
  const ignored = /^Left out by \.gitignore.*: 0\.log, .*4\.log, … \(7 in all\)$/m;
  const linked = /^Links .*give one as path.*: shared$/m;
  const special = /^Pipes.*: pipe$/m;
  for (const [{ notes }, ...expected] of [
    [await grep('needle'), ignored, linked, /^Binary.*: image\.png, wide\.txt$/m, special],
    [await ask('directory_tree', { path: '.' }), ignored, linked, special],
    [await ask('list_directory', { path: '.' }), special],
    [await find('*.log'), ignored, linked],
    [await find('real/*')],
    [await grep('needle', { pattern: 'real/*' })],
  ]) {
    for (const note of expected) assert.match(notes, note);
    assert.equal(notes.split('\n').filter(Boolean).length, expected.length, notes);
    assert.doesNotMatch(notes, /\.env|\.ssh|key\.pem/);
  }
  assert.equal((await find('*', { path: 'shared' })).answer, 'real/b.txt');
});

test('through a relay the notes are beside the JSON', async (t) => {
  const { agent } = await serveRelay(scratch(t, MIXED));
  const { text, reply } = await agent.call('search_files', { pattern: 'needle' });
  assert.deepEqual(JSON.parse(text), [{ file: 'a.txt', line: 1, content: 'needle' }]);
  assert.match(reply.result._meta.note, /\.gitignore[^]*Binary/);
  await agent.refused('read_file', { path: 'wide.txt' }, /UTF-16\. Ask the buyer for a copy/);
});

test('a scope is mentioned whether or not anything lies outside it', async (t) => {
  const { ask, grep } = await serveAnswers(scratch(t, { 'src/a': 'x' }), ['--scope', 'src']);
  for (const tool of ['list_directory', 'directory_tree']) {
    assert.match((await ask(tool, { path: '.' })).notes, /scope that the buyer granted/);
    assert.equal((await ask(tool, { path: 'src' })).notes, '');
  }
  assert.match((await grep('y')).notes, /scope that the buyer granted/);
});

test('a search that was put wrongly says so', async (t) => {
  const box = scratch(t, { 'Docs/README.md': 'one', 'latin.txt': Buffer.from('é', 'latin1') });
  const { grep, find } = await serveAnswers(box);
  for (const [{ answer, notes }, note] of [
    [await find('readme'), /nearly matches.*: Docs\/README\.md$/],
    [await find('docs/*.MD'), /nearly matches.*: Docs\/README\.md$/],
    [await find(box.path('Docs/*')), /give the folder as path/],
    [await grep('one', { pattern: '.md' }), /No file was searched[^]*Docs\/README\.md$/],
    [await grep('one|two'), /set is_regex/],
    [await grep('ONE', { case_sensitive: false }), /"case_sensitive" had no effect.*ignore_case/],
    [await grep('é'), /not UTF-8.*: latin\.txt$/],
    [await grep('two'), /^$/],
    [await find('*.rs'), /^$/],
  ]) {
    assert.equal(answer, 'No matches found');
    assert.match(notes, note);
  }
});

test('a regex that a stray byte defeats says so', async (t) => {
  const { grep } = await serveAnswers(scratch(t, { a: Buffer.from('\nname\xe9 = 1', 'latin1') }));
  for (const regex of ['name.*=', '^[a-z]+.\\s\\W']) {
    const { answer, notes } = await grep(regex, { is_regex: true });
    assert.equal(answer, 'No matches found');
    assert.match(notes, /not UTF-8.*: a$/);
  }
  assert.equal((await grep('nam[e]', { is_regex: true })).notes, '');
});

test('a write that was meant to append says that it did not', async (t) => {
  const { agent } = await serveMcp(scratch(t, { a: '1' }), WRITE);
  const answer = await agent.ok('write_file', { path: 'a', content: '2', append: true });
  assert.match(answer, /"append" had no effect.*takes: path, content/);
});

test('a file with one NUL and a secret is withheld from every tool', async (t) => {
  const code = `${'needle();\n'.repeat(300)}key = `;
  const files = { narrow: `${code}"${TOKEN}"\0\n` };
  files.wide = Buffer.concat([Buffer.from(code), Buffer.from(`"${TOKEN}"\n`, 'utf16le')]);
  const { agent, grep } = await serveAnswers(scratch(t, files), WRITE);
  for (const path of Object.keys(files)) {
    await agent.refused('read_file', { path }, /withheld/);
    await agent.refused('edit_file', { ...edit(path, 'key', 'k'), dryRun: true }, /withheld/);
  }
  const { answer, notes } = await grep('key');
  assert.equal(answer, 'No matches found');
  assert.match(notes, /narrow: it is withheld[^]*wide: it is withheld/);
});

test('a source file with one NUL is searched, and has a diff that git takes', async (t) => {
  const source = 'const mark = "\0";\nneedle();\n';
  const box = scratch(t, { 'a.js': source });
  const { agent, grep } = await serveAnswers(box, WRITE);
  assert.deepEqual(await grep('needle'), { answer: 'a.js:2:needle();', notes: '' });
  assert.match(await agent.ok('edit_file', edit('a.js', 'needle', 'pin')), /^\+pin\(\);$/m);
  const { stdout } = await box.run(['diff']);
  assert.match(stdout, /^\+pin\(\);$/m);
  box.plant({ '../patch': stdout });
  assert.equal((await box.spawn('git', ['apply', '-R', '../patch']).exit()).status, 0);
  assert.equal(box.read('a.js'), source);
});

test('a text is found however it was saved, or a note says why not', async (t) => {
  const box = scratch(t);
  const { grep } = await serveAnswers(box);
  const text = `one\nthe ${NFC} (new)\n`;
  for (const [bytes, line, note = /^$/] of [
    [text, `2:the ${NFC} (new)`],
    [`\ufeff${text.replaceAll('\n', '\r\n')}`, `2:the ${NFC} (new)`],
    [text.normalize('NFD'), `2:the ${NFD} (new)`],
    [text.replaceAll('\n', '\r'), `1:one\rthe ${NFC} (new)\r`],
    [text.replace(')', ')\0'), `2:the ${NFC} (new)\0`],
    [Buffer.from(text, 'latin1'), null, /not UTF-8/],
    [Buffer.from(text, 'utf16le'), null, /UTF-16/],
  ]) {
    box.plant({ a: bytes });
    for (const call of [[`${NFC} (`], [`${NFD} (`], ['CAF\u00c9 (', { ignore_case: true }]]) {
      const { answer, notes } = await grep(...call);
      assert.equal(answer, line ? `a:${line}` : 'No matches found');
      assert.match(notes, note);
    }
  }
});

test('an accent is found in either encoding, and never makes a twin', async (t) => {
  const box = scratch(t, { [`${NFD}/${NFD}.txt`]: 'one', [`${NFC}.md`]: 'two' });
  const { agent, grep, find } = await serveAnswers(box, WRITE);
  const asked = `${NFC}/${NFC}.txt`;
  const stored = `${NFD}/${NFD}.txt`;
  assert.equal(await agent.read(asked), 'one');
  assert.equal(await agent.read(`${NFD}.md`), 'two');
  assert.equal((await find(`${NFC}/caf?.*`)).answer, stored);
  assert.equal((await find(`${NFD}.md`)).answer, `${NFC}.md`);
  assert.equal((await grep('one', { path: NFC, pattern: `${NFC}*` })).answer, `${stored}:1:one`);

  const before = snapshot(box.project);
  for (const [tool, params] of [
    ['write_file', { path: asked, content: '' }],
    ['write_file', { path: `${NFC}/new`, content: '' }],
    ['create_directory', { path: NFC }],
    ['edit_file', edit(asked, 'one', '1')],
    ['move_file', { source: `${NFC}.md`, destination: asked }],
    ['delete_file', { path: asked }],
  ]) {
    await agent.refused(tool, params, /"cafe\\u0301[^"]*" in JSON/);
  }
  assert.deepEqual(snapshot(box.project), before);
  await agent.write(stored, '1');
  await agent.ok('move_file', { source: NFD, destination: NFC });
  assert.equal(box.read(`${NFC}/${NFD}.txt`), '1');
});

test('a name that only looks like the one asked for is pointed out, unless it is hidden', async (t) => {
  const box = scratch(t, {
    'src/App.js': '',
    'src/Notes.md': '',
    'Shot 9\u202fAM.png': '',
    'it\u2019s ': '',
    id_rsa: '',
    'old\u00a0notes': '',
  });
  fs.writeFileSync(Buffer.from(box.path('\xe9.txt'), 'latin1'), '');
  const flags = [
    '--scope',
    'src/*.js,src/notes.md,*.*,it*,id*,old*',
    '--exclude',
    'old\u00a0notes',
  ];
  const { agent } = await serveMcp(box, flags);
  for (const [path, real] of [
    ['src/app.js', /"src\/App\.js"/],
    ['Shot 9 AM.png', /"Shot 9\\u202fAM\.png"/],
    ["it's", /"it\\u2019s "/],
    ['src\\App.js', /"src\/App\.js"/],
    ['\ufffd.txt', /\\xe9\.txt.*buyer renames it/],
  ]) {
    assert.match(await agent.refused('read_file', { path }, /does not exist, but/), real);
  }
  for (const path of ['id_rsa ', 'old notes', 'src/notes.md', 'id_rsa', 'idle']) {
    await agent.refused('read_file', { path }, /^[^,]* does not exist\. List its folder[^,]*$/);
  }
});

test('no answer tells whether a name exists that is hidden or out of scope', async (t) => {
  const box = scratch(t, { 'src/App.js': '', 'src/KEY.pem': '', [`src/${NFD}`]: '' });
  const scope = `*.*,src/App.js,src/*.pem,src/${NFD}`;
  const { agent } = await serveMcp(box, [...WRITE, '--scope', scope, '--allow', 'src/KEY.pem']);
  const answers = async () => [
    await agent.refused('read_file', { path: 'src\\app.js' }, /src\/App\.js/),
    await agent.refused('write_file', { path: `src/${NFC}`, content: '' }, /Nothing|scope/),
    await agent.ok('search_files', { path: '.', pattern: 'app' }),
    await agent.ok('search_files_content', { query: 'x' }),
  ];
  const before = await answers();
  box.plant({ 'src/app.js': 'x', 'src/key.pem': 'x\0', [`src/${NFC}`]: fifo });
  assert.deepEqual(await answers(), before);
});

test('a link to a hidden file answers as one that leads nowhere', async (t) => {
  const box = scratch(t, { '.env': 'x', a: link('.env'), b: link('gone') });
  const { agent } = await serveMcp(box, WRITE);
  for (const tool of ['read_file', 'get_file_info', 'list_directory', 'edit_file']) {
    const ask = async (path) =>
      (await agent.refused(tool, { ...edit(path, 'x', 'y'), dryRun: true }, /./)).slice(1);
    assert.equal(await ask('a'), await ask('b'), tool);
  }
});

test('arguments are taken as JSON in a string, and an error shows a valid call', async (t) => {
  const box = scratch(t, { a: '1\n2\n', '[b]': 'b' });
  const { agent } = await serveMcp(box, WRITE);
  const edits = (oldText, newText) => JSON.stringify([{ oldText, newText }]);
  await agent.ok('edit_file', { path: 'a', edits: edits('1', 'x') });
  await agent.ok('edit_file', { path: 'a', edits: edits('x', 'y'), dryRun: 'true' });
  await agent.ok('edit_file', { path: 'a', edits: { oldText: '2', newText: '[]' } });
  assert.equal(box.read('a'), 'x\n[]\n');
  for (const paths of ['["[b]"]', '[b]']) {
    assert.equal(await agent.ok('read_multiple_files', { paths }), '[b]:\nb\n');
  }
  const error = await agent.refused('edit_file', { path: 'a', edits: '[{oldText' }, /array/);
  assert.ok(error.endsWith('{"path":"...","edits":[{"oldText":"...","newText":"..."}]}'), error);
});

test('a write that drops a BOM and CRLF says so, to the agent and in the prompt', async (t) => {
  const box = scratch(t, { a: '\ufeff1\r\n2\r\n' });
  const { agent } = await serveMcp(box, ['--write']);
  const buyer = new Buyer(box);
  const said = /drops the byte order mark \(BOM\) and turns the line ends from CRLF to LF/;
  const written = agent.write('a', '1\n2\n');
  await buyer.pending();
  await box.start(['attach']).waitFor(said);
  await buyer.approve();
  assert.match(await written, said);
  assert.equal(box.read('a'), '1\n2\n');

  const plain = agent.write('a', '3\n');
  await buyer.approve();
  assert.equal(await plain, 'Successfully wrote to a');
});

test('a file over the size limit names a flag, and that flag serves it', async (t) => {
  const box = scratch(t, { 'app.log': `${'x'.repeat(99)}\n`.repeat(150_000) + '1\n2\n3\n' });
  const params = { path: 'app.log', tail: 3 };
  const { agent, grep } = await serveAnswers(box);
  const flag = /--max-file-size \w+/.exec(await agent.refused('read_file', params, /large/))[0];
  assert.ok((await grep('3')).notes.includes(flag));
  const wider = await serveMcp(box, flag.split(' '));
  assert.equal(await wider.agent.ok('read_file', params), '1\n2\n3');
});

test('a GBK file is not UTF-8, and no encoding is guessed', async (t) => {
  const { agent } = await serveMcp(scratch(t, { a: Buffer.from('d6d0cec40a', 'hex') }));
  assert.equal(
    await agent.refused('read_file', { path: 'a' }, /not UTF-8/),
    'a is not UTF-8 text: line 1 has the byte 0xD6. read_media_file returns its bytes',
  );
});

test('a refusal names a next step', async (t) => {
  const box = scratch(t, { 'src/a': '1', 'src/pipe': fifo, 'src/loop': link('loop'), b: '' });
  const limits = ['--scope', 'src', '--max-reads', '1', '--max-writes', '1'];
  const { agent } = await serveMcp(box, [...WRITE, ...limits]);
  const step = /[.;] (ask|list|use|read|give|choose|delete|describe|leave) /i;
  for (const path of ['src/gone', '../x', 'b', 'src', 'src/pipe', 'src/loop', 'src/\0']) {
    await agent.refused('read_file', { path }, step);
  }
  for (const path of ['src/.env', 'src/a/b', `src/${'n'.repeat(256)}`]) {
    await agent.refused('write_file', { path, content: '' }, step);
  }
  await agent.refused('list_directory', { path: 'src/a' }, step);
  await agent.refused('create_directory', { path: 'src/a' }, step);
  await agent.refused('move_file', { source: 'src', destination: 'src/x' }, step);
  await agent.write('src/a', await agent.read('src/a'));
  await agent.refused('read_file', { path: 'src/a' }, /jailbox extend/);
  await agent.refused('write_file', { path: 'src/a', content: '' }, /jailbox extend/);
  await (await serveMcp(box)).agent.refused('delete_file', { path: 'b' }, step);
});
