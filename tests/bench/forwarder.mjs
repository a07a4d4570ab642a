// The least that a relay on socket.io can do: it pairs two clients by a name, and passes calls and
// results between them. It checks nothing, and keeps nothing.
import http from 'node:http';

import { Server } from 'socket.io';

const server = http.createServer();
const pairs = new Map();

new Server(server, { path: '/ws', transports: ['websocket'], serveClient: false })
  .of('/jailbox')
  .on('connection', (socket) => {
    const { type, uid } = socket.handshake.auth;
    const pair = pairs.get(uid) ?? {};
    pairs.set(uid, pair);
    pair[type] = socket;
    socket.on('mcp:call', (call) => pair.buyer.emit('mcp:call', call));
    socket.on('mcp:result', (result) => pair.agent.emit('mcp:result', result));
  });

server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
