// Two machines made of network namespaces, with no way to any real network: the "host", on which
// jailbox runs, and the "outside", which stands for its LAN and the internet.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { plant } from './files.mjs';

export const HOST = '93.184.216.1';
export const ROUTER = '93.184.216.2';
export const PUBLIC = '151.101.7.1';
export const OTHER_PUBLIC = '151.101.7.2';
export const PRIVATE = '10.1.2.3';
export const OTHER_PRIVATE = '192.168.7.7';
export const SHARED = '100.64.7.7';
export const LINK_LOCAL = '169.254.7.7';
export const NAME_SERVER = '192.168.7.53';

const OUTSIDE = [PUBLIC, OTHER_PUBLIC, PRIVATE, OTHER_PRIVATE, SHARED, LINK_LOCAL, NAME_SERVER];
/** See shop.mjs. */
export const SHOP_HOSTS = [
  'api.shop.example',
  'blog.shop.example',
  'api.anthropic.com',
  'github.com',
  'api.github.com',
  'registry.npmjs.org',
];
const NAMES = {
  ...Object.fromEntries(SHOP_HOSTS.map((host) => [host, PUBLIC])),
  'www.example.com': PUBLIC,
  'other.example.com': OTHER_PUBLIC,
  'intranet.example.com': PRIVATE,
  'link.example.com': LINK_LOCAL,
  'self.example.com': HOST,
  'proxy.example.com': OTHER_PRIVATE,
};

const SERVER = fileURLToPath(new URL('world_server.mjs', import.meta.url));
const ENV = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** Node may be installed where the sandbox would not see it. */
export const NODE = process.execPath;
export const WITH_NODE = NODE.startsWith('/usr/') ? [] : ['--mount', NODE];

const asUser = (uid, gid) => ['unshare', `--map-user=${uid}`, `--map-group=${gid}`];

export class World {
  #box;
  #machines = {};
  #servers = [];

  /** It lasts as long as `box`. */
  static async make(box) {
    const world = new World();
    world.#box = box;
    world.folder = path.join(box.root, 'world');
    await world.#build();
    return world;
  }

  async #build() {
    const files = {
      'resolv.conf': `nameserver ${NAME_SERVER}\n`,
      hosts: '127.0.0.1 localhost\n::1 localhost\n',
      'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
    };
    plant(this.folder, files);
    await this.#boot('host', ['unshare', '-rmn']);
    const outside = await this.#boot('outside', [...this.#enter('host'), 'unshare', '-n']);
    await this.#setUp('host', [
      ...Object.keys(files).map((name) => `mount --bind '${this.folder}/${name}' /etc/${name}`),
      `ip link add up0 index 50 type veth peer name down0 index 51 netns ${outside.pid}`,
      `ip addr add ${HOST}/24 dev up0; ip link set lo up; ip link set up0 up`,
      `ip route add default via ${ROUTER}`,
    ]);
    await this.#setUp('outside', [
      `ip addr add ${ROUTER}/24 dev down0; ip link set lo up; ip link set down0 up`,
      ...OUTSIDE.map((address) => `ip addr add ${address}/32 dev lo`),
    ]);
    await Promise.all([
      this.#serve('host', ['127.0.0.1', HOST]),
      this.#serve('outside', [...OUTSIDE, ROUTER]),
    ]);
  }

  async #boot(machine, [command, ...args]) {
    const holder = this.#box.spawn(command, [...args, 'sh', '-c', 'echo up; exec cat']);
    await holder.waitFor(/^up/);
    const network = (pid) => fs.readlinkSync(`/proc/${pid}/ns/net`);
    assert.notEqual(network(holder.pid), network('self'));
    return (this.#machines[machine] = holder);
  }

  #enter(machine) {
    return ['nsenter', '-t', `${this.#machines[machine].pid}`, '-U', '-m', '-n'].concat(
      '--preserve-credentials',
    );
  }

  #spawnAsRoot(machine, words) {
    const [command, ...args] = [...this.#enter(machine), ...words];
    return this.#box.spawn(command, args, { env: ENV });
  }

  async #setUp(machine, lines) {
    const { status, stderr } = await this.#spawnAsRoot(machine, [
      'sh',
      '-ec',
      lines.join('\n'),
    ]).exit();
    assert.equal(status, 0, stderr);
  }

  async #serve(machine, addresses) {
    // As root, sshd would want to change its user, and the namespace has only one.
    const mount = 'mount --bind "$0/passwd" /etc/passwd && exec "$@" -i -e -f "$0/sshd_config"';
    const sshd = ['unshare', '-m', 'sh', '-c', mount, this.folder, ...asUser(1000, 1000)];
    const setup = { addresses, names: NAMES, sshd: [...sshd, '/usr/sbin/sshd'] };
    const server = this.#spawnAsRoot(machine, [NODE, SERVER, JSON.stringify(setup)]);
    this.#servers.push(server);
    await server.waitFor(/^serving/m);
  }

  /** Starts a further server, and waits until it prints "serving". */
  async serveOutside(words) {
    const server = this.#spawnAsRoot('outside', words);
    await server.waitFor(/^serving/m);
    return server;
  }

  /** As in a company: from now on, the host has routes only to its LAN. */
  cutOffInternet() {
    const routes = ['10.0.0.0/8', '192.168.0.0/16'].map((it) => `ip route add ${it} via ${ROUTER}`);
    return this.#setUp('host', ['ip route del default', ...routes]);
  }

  /** While `action` runs, the host's name server is out of reach, and it knows only `hosts`. */
  async withoutNameServer(hosts, action) {
    const file = path.join(this.folder, 'hosts');
    const before = fs.readFileSync(file);
    await this.#setUp('host', [`ip route add unreachable ${NAME_SERVER}`]);
    for (const [name, address] of Object.entries(hosts))
      fs.appendFileSync(file, `${address} ${name}\n`);
    try {
      await action();
    } finally {
      fs.writeFileSync(file, before);
      await this.#setUp('host', [`ip route del unreachable ${NAME_SERVER}`]);
    }
  }

  /** Lets `guest` log in everywhere with the key at `keyFile`, which this makes. */
  async offerSsh(keyFile) {
    const settings = [`HostKey ${keyFile}`, `AuthorizedKeysFile ${keyFile}.pub`, 'StrictModes no'];
    plant(this.folder, {
      passwd: 'guest:*:1000:1000::/:/bin/sh\n',
      sshd_config: settings.join('\n'),
    });
    const args = ['-q', '-t', 'ed25519', '-N', '', '-f', keyFile];
    assert.equal((await this.#box.spawn('ssh-keygen', args).exit()).status, 0);
  }

  /** Starts a program on the host, in the project of `box`, with the IDs of the test's user. */
  spawn(box, words, options) {
    const own = process.getuid() === 0 ? [] : asUser(process.getuid(), process.getgid());
    const [command, ...args] = [...this.#enter('host'), ...own, 'env', '-C', box.project, ...words];
    return box.spawn(command, args, options);
  }

  /** The same, to its end and with no input. */
  run(box, words, options) {
    const child = this.spawn(box, words, options);
    child.endInput();
    return child.exit();
  }

  /** `jailbox run FLAGS -- sh -c SCRIPT` on the host. */
  startIn(box, flags, script) {
    return this.spawn(box, [box.program, 'run', ...flags, '--', 'sh', '-c', script]);
  }

  runIn(box, flags, script) {
    return this.run(box, [box.program, 'run', ...flags, '--', 'sh', '-c', script]);
  }

  /** What the servers were asked since the last call, as `{http, udp, dns}`, without repeats. */
  async takeRequests() {
    // Their output may lag behind their answers.
    await new Promise((resolve) => setTimeout(resolve, 20));
    const lines = this.#servers.flatMap((server) => server.stdout.split('\n').slice(0, -1));
    for (const server of this.#servers) server.stdout = '';
    const events = lines.map((line) => JSON.parse(line));
    const of = (kind) => [...new Set(events.flatMap((event) => event[kind] ?? []))].sort();
    return { http: of('http'), udp: of('udp'), dns: of('dns') };
  }
}
