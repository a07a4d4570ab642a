// The package on Debian 13, with systemd, AppArmor and cgroup v2, as an ordinary user meets it.
// The tests share one machine, and the first installs the package. No packet can leave it.
import assert from 'node:assert/strict';
import { after, afterEach, before, test } from 'node:test';

import { mcpAgent } from '../e2e/support/mcp.mjs';
import { RUNTIMES } from '../e2e/support/runtime.mjs';
import { Scratch } from '../e2e/support/scratch.mjs';
import { SETTINGS, TOKEN, outline } from '../e2e/support/secrets.mjs';
import { StdioClient } from '../e2e/support/stdio_client.mjs';
import { Terminal, quote } from '../e2e/support/terminal.mjs';
import { Machine } from './debian/machine.mjs';

const NOWHERE = 'J41_API_URL=http://127.0.0.1:1 SOVGUARD_API_URL=http://127.0.0.1:1';
// As a desktop starts a terminal: in a scope of the user's own systemd, which is not delegated.
const AS_ON_DESKTOP = `systemd-run --user --scope --quiet sh -c '"$@"; exit' sh`;
const INNER_WALLS = ['seccomp', 'landlock', 'apparmor'];

const box = new Scratch();
let machine, root, ann;

before(async () => {
  machine = await Machine.boot(box);
  root = machine.root;
  ann = await machine.logIn('ann');
  await ann.succeed(`git config --global user.name Ann
    git config --global user.email ann@jailbox.invalid
    systemctl --user set-environment ${NOWHERE}`);
});
after(() => box.dispose());
// A program may get over a denial, and then only the kernel's log shows that a profile lags.
afterEach(async () => assert.deepEqual(await machine.takeDenials(), []));

/** Makes a repository with a secret and a dependency folder, and has `login` work in it. */
async function enterProject(name, login = ann) {
  login.beginWith(`export ${NOWHERE}; mkdir -p ~/src/${name}; cd ~/src/${name}`);
  await login.succeed(
    `cat > settings.py
    echo first > notes; echo PASSWORD=correct-horse-battery > .env
    printf '.env\nnode_modules\n' > .gitignore
    mkdir -p node_modules/left; echo pad > node_modules/left/index.js
    git init -q -b main; git add .; git commit -qm First`,
    SETTINGS,
  );
}

const json = async (script, login = ann) => JSON.parse(await login.output(script));
const liveSession = async (login = ann) => (await json('jailbox status --json', login))[0];
const property = (login, unit, name) => login.output(`systemctl show ${unit} -P ${name}`);

function assertWalls({ walls }, wanted) {
  const missing = wanted.filter((wall) => !walls.includes(wall));
  assert.deepEqual(missing, [], `it has only ${walls}`);
}

/** An agent whose every call is the README's `curl`, run in the machine. */
function overHttp({ mcpUrl, agentToken }, flags = '') {
  const headers = [
    `Authorization: Bearer ${agentToken}`,
    'Content-Type: application/json',
    'Accept: application/json, text/event-stream',
  ];
  const curl = `curl -sS ${flags} ${mcpUrl} ${quote(headers.flatMap((it) => ['-H', it]))} -d @-`;
  let id = 0;
  return mcpAgent({
    async callTool(params) {
      const request = JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params });
      const answer = await ann.output(curl, request);
      return JSON.parse(answer).result ?? assert.fail(answer);
    },
  });
}

/** A shell command that makes `NAME.pem` and `NAME.key`. */
const certify = (name, subject) =>
  `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
    -addext subjectAltName=${subject} -out ${name}.pem -keyout ${name}.key`;

test('the package installs, loads its profiles and starts nothing', async (t) => {
  t.diagnostic(`Linux ${await root.output('uname -r')}, ${machine.hasKvm ? 'KVM' : 'emulated'}`);
  assert.match(await root.output('cat /etc/debian_version'), /^13\./);
  assert.equal(await root.output('systemctl is-system-running --wait'), 'running');
  assert.equal(await root.output('stat -f -c %T /sys/fs/cgroup'), 'cgroup2fs');
  assert.equal(await root.output('find /sys/class/net/*/device -maxdepth 0 || true'), '');

  await root.succeed('dpkg --install /opt/jailbox.deb');
  const helpers = await root.output('apparmor_parser --names /etc/apparmor.d/jailbox-helpers');
  const loaded = await root.output('cat /sys/kernel/security/apparmor/profiles');
  for (const name of helpers.split('\n')) assert.ok(loaded.includes(`${name} (enforce)`), name);
  assert.equal(await property(root, 'jailbox-relay', 'ActiveState'), 'inactive');
  assert.equal(await property(root, 'jailbox-relay', 'UnitFileState'), 'disabled');
});

test('doctor finds each wall', async () => {
  await enterProject('doctor');
  const report = await ann.output(`${AS_ON_DESKTOP} jailbox doctor`);
  for (const wall of [...RUNTIMES, ...INNER_WALLS, 'cgroup']) {
    assert.match(report, new RegExp(`^${wall} +ok `, 'm'));
  }
});

for (const runtime of RUNTIMES) {
  test(`an MCP session under ${runtime} reads, writes, verifies and is undone`, async () => {
    await enterProject(`mcp-${runtime}`);
    const flags = `--write --standard --runtime ${runtime}`;
    const jailbox = ann.start(`${AS_ON_DESKTOP} jailbox mcp . ${flags}`);
    const client = new StdioClient(jailbox);
    await client.initialize();
    const agent = mcpAgent(client);
    assert.equal(outline(await agent.read('settings.py')), SETTINGS.replace(TOKEN, '@'));
    await agent.refused('read_file', { path: '.env' }, /does not exist/);
    assert.match(await agent.ok('search_files_content', { query: 'first' }), /notes/);
    await agent.write('notes', 'second');
    await agent.ok('create_directory', { path: 'old' });
    await agent.ok('move_file', { source: 'notes', destination: 'old/notes' });
    assert.equal(await ann.output('cat old/notes'), 'second');
    // A worker under gVisor is no process of this kernel's.
    const inner = runtime === 'gvisor' ? ['seccomp'] : INNER_WALLS;
    assertWalls(await liveSession(), [runtime, ...inner, 'cgroup']);
    jailbox.endInput();
    assert.equal((await jailbox.exit()).status, 0, jailbox.stderr);

    await ann.succeed('jailbox verify; jailbox undo --yes');
    assert.equal(await ann.output('cat notes; git status --porcelain'), 'first');
  });
}

test('mcp takes its calls from a file, and answers into a named pipe', async () => {
  await enterProject('files');
  const params = { name: 'read_file', arguments: { path: 'notes' } };
  const call = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  const answer = await ann.output(
    `cat > ~/calls; mkfifo ~/answers; cat ~/answers &
    jailbox mcp . --runtime bwrap < ~/calls > ~/answers; wait`,
    `${call}\n`,
  );
  assert.match(answer, /"text":"first\\n"/);
});

test('what a run writes and commits is shown, applied, undone and discarded', async () => {
  await enterProject('run');
  // A file of this size is linked into the stage, and kept for undo as a blob.
  await ann.succeed('head -c 5M /dev/zero > large');
  const work = `cat settings.py .env; echo second > notes; git commit -qam Second
    mkdir lib; echo new > lib/new; ln -s new lib/link; echo more >> large
    echo spoilt > node_modules/left/index.js`;
  const { stdout, stderr } = await ann.succeed(`jailbox run --write -- sh -ec ${quote([work])}`);
  assert.match(stderr, /Walls .*landlock.*apparmor/);
  assert.doesNotMatch(stderr, /warning/);
  assert.ok(!stdout.includes(TOKEN) && !stdout.includes('correct-horse'), stdout);

  const state =
    'cat notes node_modules/left/*; ls -L lib || true; git log -1 --format=%s; wc -c < large';
  const untouched = `first\npad\nFirst\n${5 << 20}`;
  assert.equal(await ann.output(state), untouched);
  assert.match(await ann.output('jailbox diff notes'), /^\+second$/m);
  await ann.succeed('jailbox verify; jailbox apply --yes');
  assert.equal(await ann.output(state), `second\npad\nlink\nnew\nSecond\n${(5 << 20) + 5}`);
  await ann.succeed('jailbox undo --yes');
  assert.equal(await ann.output(state), untouched);
  await ann.succeed('jailbox discard --yes lib; jailbox discard --yes');
  await ann.succeed('jailbox prune --older-than 0');
});

test('a run under gVisor writes to its stage', async () => {
  await enterProject('run-gvisor');
  await ann.succeed(`jailbox run --write --runtime gvisor -- sh -c 'echo second > notes'`);
  assert.match(await ann.output('jailbox diff'), /^\+second$/m);
});

test('a preset uses a key that its agent cannot read, and ends in a review', async (t) => {
  await enterProject('preset');
  const key = 'made-up-key-of-ann';
  // The maker's host is a network namespace of the machine. It answers with the key's header.
  await root.write(
    '/opt/maker',
    `#!/bin/sh
    key=$(sed -un '/^x-api-key/Ip; /^\\r$/q' | tee /opt/heard)
    printf 'HTTP/1.1 200 OK\\r\\nContent-Length: %s\\r\\n\\r\\n%s' \${#key} "$key"`,
    '755',
  );
  await root.succeed(`${certify('/opt/maker', 'DNS:api.anthropic.com')}
    echo 192.168.7.7 api.anthropic.com >> /etc/hosts
    ip netns add maker; ip link add up0 type veth peer name down0 netns maker
    ip addr add 192.168.7.1/24 dev up0; ip link set up0 up
    ip -n maker addr add 192.168.7.7/24 dev down0; ip -n maker link set down0 up
    systemd-run --unit maker -p NetworkNamespacePath=/run/netns/maker \
      socat OPENSSL-LISTEN:443,fork,verify=0,cert=/opt/maker.pem,key=/opt/maker.key EXEC:/opt/maker`);
  t.after(() => root.succeed('systemctl stop maker; ip netns delete maker'));
  await root.until('ss -N maker -Hltn | grep -q :443');
  await ann.write('~/.claude/CLAUDE.md', 'Be brief.\n');
  await ann.write(
    '~/.local/bin/claude',
    `#!/bin/sh
    cat ~/.claude/CLAUDE.md > notes
    curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/messages; echo`,
    '755',
  );

  const flags = '--allow-network 192.168.7.7/32';
  const start = `ANTHROPIC_API_KEY=${key} SSL_CERT_FILE=/opt/maker.pem jailbox claude ${flags}`;
  const terminal = new Terminal(box, quote(ann.commandLine(start, '-t')), { rows: 50 });
  await terminal.shows(/What now\?/);
  assert.match(terminal.history, /^x-api-key: \S*jailbox_credential_anthropic$/m);
  assert.match(terminal.history, /Walls .*apparmor/);
  assert.equal(await root.output('cat /opt/heard'), `x-api-key: ${key}`);
  terminal.type('a');
  assert.equal((await terminal.child.exit()).status, 0, terminal.history);
  assert.equal(await ann.output('cat notes'), 'Be brief.');
});

test('a live run follows saves, lands changes, takes a second command and pauses', async () => {
  await enterProject('live');
  const server = `socat TCP-LISTEN:8000,fork,reuseaddr 'EXEC:cat notes'`;
  await ann.succeed(`jailbox run --write --standard --detach --port 8000 -- ${server}`);
  await ann.succeed('echo saved > notes');
  await ann.until('socat -u TCP:127.0.0.1:8000 - | grep -q saved');
  await ann.succeed(`jailbox exec -- sh -c 'echo landed > new'`);
  await ann.until('grep -qs landed new');
  await ann.succeed('jailbox publish 8001; jailbox pause');
  assert.match(await ann.output('ps -o stat= -C socat'), /^t/);
  await ann.succeed('jailbox resume; jailbox abort');
});

test('share serves curl, and web its page', async () => {
  await enterProject('share');
  const share = ann.start('jailbox share . --json --yes --runtime bwrap');
  const [line] = await share.waitFor(/^\{.*\}$/m);
  assert.equal(await overHttp(JSON.parse(line)).read('notes'), 'first\n');
  assertWalls(await liveSession(), INNER_WALLS);
  await ann.succeed('jailbox accept');
  assert.equal((await share.exit()).status, 0, share.stderr);

  const web = ann.start('echo $$; exec jailbox web --json');
  const [, pid, link] = await web.waitFor(/^(\d+)\n(\{.*\})\n/);
  assert.match(await ann.output(`curl -fsS ${quote([JSON.parse(link).url])}`), /<title>/);
  assert.match(await ann.output('ps -o label= -C jailbox-web'), /jailbox-web \(enforce\)/);
  await ann.succeed(`kill ${pid}`);
  await web.exit();
});

test('jailbox-run@ goes on in its stage after a crash, and saves at a stop', async () => {
  await enterProject('service');
  const agent = 'trap "touch saved; exit" TERM; echo started >> starts; sleep 3600 & wait';
  await ann.write(
    '~/.config/jailbox/config.toml',
    `[workspaces.shop]
    dir = "~/src/service"
    write = true
    max_memory = "256M"
    command = ${JSON.stringify(['sh', '-c', agent])}`,
  );
  const unit = '--user jailbox-run@shop';
  const started = (times) => `[ "$(jailbox exec -- grep -c . starts)" = ${times} ]`;
  await ann.succeed(`systemctl start ${unit}`);
  assertWalls(await liveSession(), [...INNER_WALLS, 'cgroup']);
  await ann.until(started(1));

  await ann.succeed(`systemctl kill --kill-whom=main --signal=KILL ${unit}`);
  await ann.until(`[ $(systemctl show ${unit} -P NRestarts) = 1 ]`);
  await ann.succeed(`systemctl start ${unit}`);
  await ann.until(started(2));

  await ann.succeed(`systemctl stop ${unit}`);
  assert.equal(await property(ann, unit, 'Result'), 'success');
  assert.match(await ann.output('jailbox verify; jailbox diff --stat'), /saved[^]*starts/);
});

test("jailbox@ resumes its log after a crash, through the relay's unit", async () => {
  await enterProject('job');
  const url = 'https://127.0.0.1:8441';
  await root.write(
    '/etc/systemd/system/jailbox-relay.service.d/override.conf',
    `[Service]
    LoadCredential=cert:/opt/relay.pem
    LoadCredential=key:/opt/relay.key
    Environment="OPTIONS=--listen 127.0.0.1:8441 --url ${url} --cert %d/cert --key %d/key"`,
  );
  await root.succeed(`${certify('/opt/relay', 'IP:127.0.0.1')}
    systemd-sysusers; systemctl daemon-reload; systemctl start jailbox-relay`);
  const trusting = '--cacert /opt/relay.pem';
  await root.until(`curl -fsS ${trusting} ${url}/v1/health || ! systemctl is-active jailbox-relay`);
  const relays = await root.output('ps -o user:20=,label= -C jailbox-relay');
  assert.match(relays, /^jailbox-relay +jailbox-relay \(enforce\)$/m);
  const job = await json('jailbox-relay job --state /var/lib/jailbox-relay --json', root);

  await ann.write('~/.config/jailbox/config.toml', '[workspaces.shop]\ndir = "~/src/job"\n');
  await ann.write('~/.config/jailbox/tokens/shop', job.uid, '600');
  const unit = '--user jailbox@shop';
  await ann.succeed(`systemctl --user set-environment J41_API_URL=${url} SSL_CERT_FILE=/opt/relay.pem
    systemctl start ${unit}`);
  const agent = overHttp(job, trusting);
  assert.equal(await agent.read('notes'), 'first\n');
  const first = await liveSession();
  assertWalls(first, ['gvisor', 'cgroup']);

  await ann.succeed(`systemctl kill --kill-whom=main --signal=KILL ${unit}`);
  await ann.until(`[ $(systemctl show ${unit} -P NRestarts) = 1 ]`);
  await ann.succeed(`systemctl start ${unit}`);
  assert.equal(await agent.read('notes'), 'first\n');

  await root.succeed('systemctl kill --kill-whom=main --signal=KILL jailbox-relay');
  await root.until('[ $(systemctl show -P NRestarts jailbox-relay) = 1 ]');
  await root.until(`curl -fsS ${trusting} ${url}/v1/health`);
  await root.until('jailbox-relay list --state /var/lib/jailbox-relay | grep -q active');
  assert.equal(await agent.read('notes'), 'first\n');

  await ann.succeed('jailbox accept');
  await ann.until(`[ $(systemctl show ${unit} -P ActiveState) = inactive ]`);
  await ann.succeed('jailbox verify');
  const ended = (await json('jailbox sessions --json')).map((it) => [
    it.id,
    it.state,
    it.counts.reads,
  ]);
  assert.deepEqual(ended, [[first.id, 'completed', 3]]);
  await root.succeed('systemctl stop jailbox-relay');
  assert.equal(await property(root, 'jailbox-relay', 'Result'), 'success');
});

test('AppArmor alone keeps a worker from writing, and a committer from executing', async () => {
  await enterProject('apparmor');
  // A shell takes the helper's place, with no filter, no Landlock and a project that is writable.
  const asHelper = (role, script) =>
    ann.attempt(`bwrap --unshare-all --ro-bind /usr /usr --symlink usr/lib /lib \
      --symlink usr/lib64 /lib64 --bind . /workspace --chdir /workspace \
      --ro-bind /usr/bin/dash /bin/jailbox-${role} /bin/jailbox-${role} -c ${quote([script])}`);
  const write = 'read -r line < notes; echo $line; echo changed > notes';

  const worker = await asHelper('fsworker', write);
  assert.equal(worker.stdout, 'first\n');
  assert.match(worker.stderr, /notes: Permission denied/);
  assert.equal(await ann.output('cat notes'), 'first');
  assert.equal((await asHelper('committer', write)).status, 0);
  assert.equal(await ann.output('cat notes'), 'changed');

  assert.equal((await asHelper('committer', '/usr/bin/true')).status, 126);
  assert.equal((await asHelper('without-profile', '/usr/bin/true')).status, 0);

  const [open, exec, ...others] = await machine.takeDenials();
  assert.match(open, /"open".* profile="jailbox-fsworker" name="\/workspace\/notes"/);
  assert.match(exec, /"exec".* profile="jailbox-committer" name="\/usr\/bin\/true"/);
  assert.deepEqual(others, []);
});

for (const [where, prefix] of [
  ['over ssh', ''],
  ['on a desktop', AS_ON_DESKTOP],
]) {
  test(`a memory cap kills what passes it, ${where}`, async () => {
    await enterProject(`memory${prefix.length}`);
    const fill = (size) =>
      ann.attempt(
        `${prefix} jailbox run --max-memory 64M -- dd if=/dev/zero of=/dev/null bs=${size} count=1`,
      );
    const [within, over] = [await fill('8M'), await fill('200M')];
    assert.deepEqual([within.status, over.status], [0, 137], over.stderr);
    assert.match(within.stderr, /Walls .*cgroup/);
    assert.match(over.stderr, /memory cap of 64 MiB/);
    assert.match(await root.output('dmesg'), /Memory cgroup out of memory: Killed .*\(dd\)/);
    await ann.until(`! find /sys/fs/cgroup/user.slice -name 'jailbox-*' | grep -v slice$`);
  });
}

test('a capped run does not escape a limit on its login', async () => {
  const login = await machine.logIn('ann');
  await enterProject('limited', login);
  const scope = await login.output('echo session-$XDG_SESSION_ID.scope');
  await root.succeed(`systemctl set-property --runtime ${scope} MemoryMax=1G`);
  const { stderr } = await login.succeed('jailbox run --max-memory 2G -- true');
  assert.match(stderr, /without a cgroup.*session-.* is not delegated/);
  await login.logOut();
});

test('a capped run that is detached outlasts the last logout', async () => {
  await enterProject('logout');
  await ann.succeed('jailbox run --detach --max-memory 64M -- sleep 3600');
  const { id } = await liveSession();
  await ann.logOut();
  // logind waits ten seconds before it stops the systemd of a user who has left.
  await root.until('[ $(loginctl show-user -P State ann) != active ]');
  await root.succeed('sleep 15');

  ann = await machine.logIn('ann');
  assert.equal((await liveSession()).id, id);
  await ann.succeed(`jailbox abort --session ${id}`);
  await ann.until('! pgrep -u ann jailbox');
});

test('purging leaves no file', async () => {
  await root.succeed('rm -rf /etc/systemd/system/jailbox-relay.service.d; dpkg --purge jailbox');
  assert.equal(await root.output(`find /etc /usr -name '*jailbox*'`), '');
});
