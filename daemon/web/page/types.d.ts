// The page's own types. Those of the API's answers are generated, in schemas.d.ts.

/** An answer, or a row of one, whose fields are picked by a table of columns. */
type Row = Record<string, any>;

type Content = Node | string | number | null | undefined | false | Content[];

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
