// What the clerks in supervisor/buyer/web/ answer. Any string here may come from an agent.

interface Counts {
  reads: number;
  writes: number;
  blocked: number;
}

interface Session {
  id: string;
  project: string;
  /** The transport: run, mcp, relay, apply or undo. */
  kind: string;
  state: string;
  live: boolean;
  startedMs: number;
  program: string;
  stage: string;
  applies: string;
  undoes: string;
  counts?: Counts;
}

interface Stage {
  key: string;
  name: string;
  project: string;
  live: boolean;
  lastRun: string;
  /** Changes when a review has written to it. */
  touched: string;
}

interface Survey {
  sessions: Session[];
  stages: Stage[];
}

interface RefusedHost {
  destination: string;
  reason: string;
  count: number;
  /** What would open it; empty if nothing would. */
  allowance: string;
}

interface Status {
  state: string;
  mode: string;
  walls: string[];
  counts: Counts;
  limits: { reads: number; writes: number; durationSeconds: number };
  deadlineMs: number;
  pending: { id: string; tool: string; path: string }[];
  network: { refused: RefusedHost[] } | null;
}

interface Reply {
  done: boolean;
  message: string;
}

/** Its bytes are the old file, the new one and their diff. */
interface Petition extends Reply {
  tool: string;
  kind: 'create' | 'modify' | 'delete' | 'move' | 'makeFolder';
  path: string;
  from: string;
  folder: string;
  notes: string[];
  warnings: string[];
  oldSize: number;
  newSize: number;
  /** How many of the bytes are the two files'. A withheld one comes without. */
  parts: [number, number];
}

interface Tally {
  mark: string;
  count: number;
  files: number;
  commits: number;
  added: number;
  removed: number;
  flagged: number;
  conflicts: number;
}

interface Side {
  type: 'absent' | 'file' | 'folder' | 'link';
  size: number;
}

type FileStatus = 'added' | 'deleted' | 'modified' | 'renamed';

interface Difference {
  /** Stays the same for a path. */
  id: string;
  /** Changes with anything that is shown of it. */
  mark: string;
  path: string;
  from: string;
  status: FileStatus;
  before: Side;
  after: Side;
  isText: boolean;
  added: number;
  removed: number;
  remarks: string;
  divisible: boolean;
  changesMode: boolean;
  flags: string[];
  conflict: string;
  barred: string;
  unseen: boolean;
}

interface Listing {
  mark: string;
  files: Difference[];
  commits: { id: string; subject: string; flags: string[]; passing: string[] }[];
  otherRefs: number;
  gitMark: string;
  notes: string[];
  ignored: { path: string; why: string }[];
  strays: { path: string; why: string }[];
}

/** Its bytes are the old file and the new one. */
interface Reading {
  changed?: true;
  /** Of a file in a commit: why it is not shown. */
  withheld?: string;
  oldSize: number;
  edits: [number, number, number, number, boolean][];
}

/** No, yes, or both versions between markers. */
type Answer = 0 | 1 | 2;

interface Tick {
  mark: string;
  own: boolean;
  shown: boolean;
  edits?: Answer[];
  withMode?: boolean;
}

/** Which of a file's edits are to be discarded, and whether its new mode is. */
interface Part {
  mark: string;
  edits: boolean[];
  withMode: boolean;
}

/** The modes are git's, and 0 for nothing. */
interface CommittedFile {
  path: string;
  oldMode: number;
  newMode: number;
}

/** By mark. */
interface Applied {
  landed: string[];
  left: Record<string, string>;
  sentences: string[];
  warnings: string[];
  session?: string;
}

interface Discarded {
  discarded: string[];
  sentences: string[];
}

interface UndoPlan {
  log: string | null;
  actions: { action: string; path: string; from?: string }[];
  branches?: string[];
  left: { path: string; reason: string }[];
}

interface Verification {
  verdict: 'intact' | 'unproven' | 'altered';
  entries: number;
  problems: string[];
}

interface SessionDiff {
  files: { path: string; from?: string; status: FileStatus; patch: string }[];
}

/** See jailbox-audit-log(5). */
interface LogEntry {
  seq: number;
  timestamp: string;
  operation: string;
  tool?: string;
  path?: string;
  from?: string;
  to?: string;
  kind?: string;
  sizeBytes?: number;
  approved?: boolean;
  blocked?: boolean;
  blockReason?: string;
  detail?: string;
  reason?: string;
  reasons?: string[];
  runsOnHost?: string[];
  outcome?: string;
  exitStatus?: number;
  protocol?: string;
  method?: string;
  host?: string;
  address?: string;
  port?: number;
  status?: number;
  count?: number;
  ref?: string;
  program?: string;
  mode?: string;
  permissions?: { write: boolean };
  walls?: string[];
  shares?: string[];
  network?: string[];
  channels?: string[];
  exclude?: string[];
  allow?: string[];
}
