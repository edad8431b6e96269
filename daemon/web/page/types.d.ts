// The parts of the API that the page relies on by name. /openapi.json describes the whole.

/** An answer, or a row of one, whose fields are picked by a table of columns. */
type Row = Record<string, any>;

type Content = Node | string | number | null | undefined | false | Content[];

interface Stats extends Row {
  complete: boolean;
}

interface Process {
  id: string;
  name: string | null;
  host: string | null;
  pid: number;
  host_pid: number | null;
  runtime_version: string | null;
  state: "running" | "exited" | "unknown";
  first_seen: string;
  seen_from_start: boolean;
  profile: { process: string; session: string };
  notes: { code: string; message: string }[];
  views: string[];
  totals: Stats;
  window: Stats & { seconds: number; rates: Record<string, number | null> };
  trend: Record<string, (number | null)[]>;
}

interface Caller {
  method: string;
  module: string | null;
  share: number;
  uncertain: boolean;
  stack: string[];
}

interface Alert {
  id: string;
  rule: string;
  severity: string;
  state: "pending" | "firing" | "resolved";
  process_id: string | null;
  pid: number | null;
  name: string | null;
  host: string | null;
  started: string;
  ended: string | null;
  summary: string;
  advice: string | null;
  runbook: string;
  complete: boolean;
  causes: { cause: string; family: string; methods: number; sample: string }[];
  callers?: Caller[];
  callers_problem?: string | null;
}

interface Status {
  mode: string;
  ready: boolean;
  problem: string | null;
  ingest: { events_discarded: number; packets_lost: number; lag_seconds: number | null };
  outages: { open: unknown[] };
  sources: { sessions: { state: string }[] }[];
  control: { visibility: { scope: string; message: string } | null } | null;
}

interface Stacks {
  kind: string;
  unit: string;
  total: number;
  seconds: number;
  notes: string[];
  callers: Caller[];
  by_type: Row[] | null;
  stacks: { weight: number; frames: { name: string; application: boolean }[] }[];
}

/** What the address names. It lives until the path changes; `refresh` follows each poll and each change of query. */
interface View {
  element: HTMLElement;
  refresh(alerts: Alert[], status: Status): Promise<void>;
  dispose?(): void;
}

/** A tab of a process. */
interface Tab {
  element: HTMLElement;
  refresh(process: Process, alerts: Alert[]): Promise<void>;
  dispose?(): void;
}

interface Column {
  heading: Content;
  cell(row: any): Content;
  kind?: "number" | "code" | "number minor" | "minor";
  sorted?: string;
}

interface Span {
  start: number;
  end: number;
  depth: number;
  label: string;
  about: string;
  colour: number;
}

interface Track {
  title: string;
  spans: Span[];
}

declare class Dygraph {
  constructor(element: HTMLElement, data: unknown[][], options: object);
  static PLUGINS: unknown[];
  static Plugins: { Legend: unknown };
  updateOptions(options: object): void;
  setSelection(row: number | false): void;
  toDomXCoord(x: number): number;
  isZoomed(axis: "x"): boolean;
  resize(): void;
  destroy(): void;
}
