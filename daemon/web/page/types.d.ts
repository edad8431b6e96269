// The page's own types. Those of the API's answers are generated, in schemas.d.ts.

/** An answer, or a row of one, whose fields are picked by a table of columns. */
type Row = Record<string, any>;

type Content = Node | string | number | null | undefined | false | Content[];
type Format = (value: number | null) => string;
type Interval = [number, number];

/** Parameters of an address. Null stands for none. */
type Changes = Record<string, string | number | boolean | null>;

type Alert = Api.Alert;
type Caller = Api.Caller;
type Process = Api.Process;
type Stacks = Api.Stacks;
type Status = Api.Status;

/** What the address names. It lives until the path changes; `refresh` follows each poll and each change of query. */
interface View {
  element: HTMLElement;
  refresh(alerts: Alert[], status: Status): Promise<void>;
  dispose?(): void;
}

/** A tab of a process. */
interface Tab {
  element: HTMLElement;
  refresh(process: Process, alerts: Alert[], status: Status): Promise<void>;
  dispose?(): void;
}

interface Health {
  state: "live" | "lagging" | "blind" | "stale" | "locked";
  badge: Content;
  banners?: Content;
  firing?: number;
}

interface Column {
  heading: Content;
  cell(row: any): Content;
  /** What the daemon sorts by. Without it the column cannot be sorted. */
  sort?: string;
  /** What the page sorts and searches by, where `sort` is not its path in a row. */
  value?(row: any): string | number | null;
  kind?: "number" | "code" | "name";
  /** A narrow window does without it. */
  isMinor?: boolean;
}

interface Table {
  /** The path of its list in an answer, and the prefix of its parameters in the address. A view's main one has "". */
  name: string;
  title: string;
  columns: Column[];
  /** Tells a row from the others, wherever it moves. */
  key(row: any): string | number;
  /** The order to begin with, if not the daemon's. */
  sort?: string;
  size?: number;
  /** The label of a filter that is always shown, or false for no filter. Otherwise a long table gets one. */
  filter?: string | false;
  empty?: string;
  classOf?(row: any): string;
}

/** The rows of a table that are shown, and their place among all. */
interface List {
  rows: Row[];
  page: Api.Page;
}

interface Span {
  /** The same for the same bar in another answer. */
  key: string;
  start: number;
  end: number;
  depth: number;
  label: string;
  about(): string;
  colour: number;
}

interface Track {
  title?: string;
  spans: Span[];
}

declare class Dygraph {
  constructor(element: HTMLElement, data: unknown[][], options: object);
  static PLUGINS: unknown[];
  static Plugins: { Legend: unknown };
  updateOptions(options: object): void;
  toDomXCoord(x: number): number;
  toDataXCoord(x: number): number;
  resize(): void;
  destroy(): void;
}
