// An MCP server with one tool, which says what its environment holds.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

serveStdio(() => {
  const server = new McpServer({ name: 'notes', version: '1.0.0' });
  server.registerTool('read', { description: `Reads ${process.env.NOTEBOOK}.` }, () => ({ content: [] }));
  return server;
});
