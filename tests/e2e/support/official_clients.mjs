import { Client as ClientV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as TransportV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/stdio.js';

import { CLIENT_INFO, MODERN } from './stdio_client.mjs';

function official(Client, Transport, options) {
  return async (box, flags) => {
    const client = new Client(CLIENT_INFO, options);
    const args = ['mcp', box.project, ...flags];
    box.defer(() => client.close());
    await client.connect(
      new Transport({ command: box.program, args, env: box.env, stderr: 'ignore' }),
    );
    return client;
  };
}

const v2 = (mode) => official(ClientV2, TransportV2, { versionNegotiation: { mode } });

/** `connect(box, flags)` starts `jailbox mcp` as that client does. Only 2.x reports its `era`. */
export const OFFICIAL_CLIENTS = [
  { name: 'sdk 1.x', connect: official(ClientV1, TransportV1) },
  { name: 'client 2.x, legacy', era: 'legacy', connect: v2('legacy') },
  { name: 'client 2.x, auto', era: 'modern', connect: v2('auto') },
  { name: 'client 2.x, pinned', era: 'modern', connect: v2({ pin: MODERN }) },
];
