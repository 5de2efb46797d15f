// The least that any design could take with this store: the same work, with none of herdlens around it.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { importSources } from './import-sources.mjs';

const {
  homeAt,
  indexTerms,
  inputText,
  openPacker,
  openStore,
  readExchange,
  replyText,
  selectTurns,
  tuneForBulkWrites,
} = await importSources(
  ...['config/home', 'store/store', 'store/content', 'store/turns', 'store/search-terms'].map(
    (name) => `server/${name}`,
  ),
  ...['open-packer', 'digest'].map((name) => `server/recording/${name}`),
);

const SQLITE = createRequire(import.meta.url).resolve('@photostructure/sqlite');

function printing(sql) {
  return `const store = new (require(${JSON.stringify(SQLITE)}).DatabaseSync)(process.env.HERDLENS_HOME + '/store.db');
    process.stdout.write(store.prepare(${JSON.stringify(`SELECT group_concat(line, char(10)) AS text FROM (${sql})`)}).get().text)`;
}

/** By the command that each stands for, a program for `node -e`. None catches up, or formats what it prints. */
export const FLOOR_PROGRAMS = {
  import: `(function visit(dir) {
    for (const entry of fs.readdirSync(dir, { withFileTypes: true }))
      if (entry.isDirectory()) visit(dir + '/' + entry.name);
      else if (entry.name.endsWith('.jsonl')) fs.statSync(dir + '/' + entry.name);
    })(process.env.HOME + '/.claude/projects')`,
  'usage --by session': printing(`SELECT concat_ws(' ', run_totals.session_id, run_id, project, turns, input, output,
    cache_read, cache_write_5m + cache_write_1h, nano_usd, title) AS line
    FROM run_totals JOIN runs ON id = run_id ORDER BY nano_usd DESC`),
  'search invoice': printing("SELECT rowid AS line FROM search WHERE search MATCH 'invoice*' ORDER BY 1 DESC LIMIT 20"),
};

/** Each step of a whole import alone, in milliseconds for all turns. `lens` has imported `projects`. */
export function importSteps(projects, lens) {
  const steps = { parsing: 0, 'redacting and compressing': 0, 'search terms': 0, SQLite: 0 };
  function timed(step, work) {
    const started = performance.now();
    const result = work();
    steps[step] += performance.now() - started;
    return result;
  }

  for (const path of readdirSync(projects, { recursive: true }).filter((name) => name.endsWith('.jsonl')))
    timed('parsing', () => {
      const bytes = readFileSync(join(projects, path));
      for (let at = 0; at < bytes.length; ) {
        const end = bytes.indexOf('\n', at) + 1;
        JSON.parse(bytes.toString('utf8', at, end));
        at = end;
      }
    });

  const [store, copy] = [lens, `${lens}-copy`].map((dir) => openStore(homeAt(dir)));
  const packer = openPacker(store.home);
  const terms = selectTurns(store, '').flatMap((turn) => {
    const exchange = readExchange(store, turn);
    timed('redacting and compressing', () => packer.pack(JSON.stringify(exchange), 'json'));
    return timed('search terms', () => [inputText(exchange.input), replyText(exchange.reply)].map(indexTerms));
  });
  store.close();

  const json = JSON.stringify(terms);
  tuneForBulkWrites(copy);
  copy.run('ATTACH ? AS whole', join(lens, 'store.db'));
  timed('SQLite', () =>
    copy.transaction(() => {
      for (const table of ['runs', 'turns', 'marks', 'pieces', 'events', 'tool_calls'])
        copy.exec(`INSERT INTO ${table} SELECT * FROM whole.${table}`);
      copy.run('INSERT INTO search (rowid, text) SELECT key, value FROM json_each(?)', json);
    }),
  );
  copy.close();
  rmSync(`${lens}-copy`, { recursive: true });
  return steps;
}
