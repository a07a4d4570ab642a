// The trees that false alarms are counted on, and which of their files hold a real key.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const PACKAGES_A = `aws-sdk@2.1693.0 eslint@10.17.0 express@5.3.0 firebase-admin@13.10.0
  jest@30.5.2 mongoose@9.13.6 sequelize@6.37.8 typescript@7.1.2
  webpack@5.114.2`;
const PACKAGES_B = `@angular/core@21.2.28 @aws-sdk/client-s3@3.1194.0 @azure/identity@4.13.1
  @babel/preset-env@7.29.20 @octokit/rest@22.0.1 core-js@3.52.0 date-fns@4.4.0
  ioredis@6.2.0 jsdom@29.1.1 lodash@4.18.1 mysql2@3.27.0 openai@6.49.0
  pg@8.23.1 puppeteer-core@24.43.1 rxjs@7.8.2 stripe@23.4.0 twilio@6.3.1`;
const PACKAGES_C = `@anthropic-ai/sdk@1.25.0 @google-cloud/storage@7.22.0 @mui/material@9.6.0
  @nestjs/common@12.7.2 @nestjs/core@12.7.0 @sentry/node@11.27.0
  @slack/web-api@8.8.0 @supabase/supabase-js@2.109.0 fastify@5.12.10
  jsonwebtoken@9.0.3 knex@3.3.0 nodemailer@10.6.7 passport@0.7.0 react@19.3.1
  react-dom@19.3.1 svelte@5.63.0 typeorm@1.1.4 vue@3.5.48`;

function nodeModules(folder, packages) {
  const modules = join(folder, 'node_modules');
  if (!existsSync(join(modules, '.package-lock.json'))) {
    mkdirSync(folder, { recursive: true });
    const install = ['install', '--ignore-scripts', '--prefix', folder, ...packages.split(/\s+/)];
    execFileSync('npm', install, { stdio: ['ignore', 2, 2] });
  }
  return modules;
}

const foldersIn = (path) => (existsSync(path) ? readdirSync(path).map((n) => join(path, n)) : []);

/** `tuned` says whether the rules were fitted to the tree. */
export function trees(cache) {
  const pyenv = foldersIn(join(homedir(), '.pyenv/versions')).map((path) => join(path, 'lib'));
  const tunedPython = (path) => path.includes('/3.11.');
  const debianPython = foldersIn('/usr/lib').filter((path) => /python3\.\d+$/.test(path));
  const standard = (file) => !file.includes('/site-packages/');
  return [
    { name: 'Boost', tuned: true, roots: ['/usr/include/boost'] },
    { name: "Debian's Python", tuned: true, roots: debianPython },
    { name: "pyenv's Python 3.11", tuned: true, roots: pyenv.filter(tunedPython), keep: standard },
    {
      name: 'node_modules A',
      tuned: true,
      roots: [nodeModules(join(cache, 'a'), PACKAGES_A)],
    },
    { name: 'node_modules B', tuned: true, roots: [nodeModules(join(cache, 'b'), PACKAGES_B)] },
    { name: "pyenv's other Pythons", roots: pyenv.filter((p) => !tunedPython(p)), keep: standard },
    { name: 'node_modules C', roots: [nodeModules(join(cache, 'c'), PACKAGES_C)] },
  ].filter(({ roots }) => roots.length > 0);
}

/** Model-labelled. Every other file that a scanner flags counts as a false alarm. */
export const REAL_KEYS = [
  // Working private keys for Python's TLS tests.
  /\/test\/(certdata\/)?[^/]+\.pem$/,
];
