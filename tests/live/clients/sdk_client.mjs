// One session of the TypeScript SDK: a job on stdin, the results on stdout.
// It connects to `url`, or starts `bridge` and speaks to it over stdio as Claude Desktop does.
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";

const { packages, url, token, bridge, calls } = await json(process.stdin);
const require = createRequire(`${packages}/`);
const sdk = (module) => require(`@modelcontextprotocol/sdk/client/${module}.js`);

const client = new (sdk("index").Client)({ name: "test", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(
  bridge
    ? new (sdk("stdio").StdioClientTransport)(bridge)
    : new (sdk("streamableHttp").StreamableHTTPClientTransport)(new URL(url), { requestInit }),
);
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of calls) {
  results.push(await client.callTool({ name, arguments: args }));
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
