// Types that every module may use. `npm run check` makes "api-schema" from the OpenAPI document.
import type { components, paths } from "api-schema";
import type { ComponentChildren } from "preact";

type Method = "get" | "post" | "put" | "patch" | "delete";
type Operation<M extends Method, P extends string> = paths[`/v1${P}` & keyof paths][M];
type Part<O, K extends string> = O extends { parameters: { [Name in K]?: infer T } }
  ? [NonNullable<T>] extends [never]
    ? unknown
    : NonNullable<T>
  : unknown;
/** The server fills in defaults, which the generated types call required. */
type Sparse<T> = T extends (infer Item)[]
  ? Sparse<Item>[]
  : T extends object
    ? { [K in keyof T]?: Sparse<T[K]> }
    : T;
type Json<R> = R extends { content: { "application/json": infer T } } ? T : undefined;

declare global {
  /** One of the API's schemas, such as Api<"BridgeOut">. */
  type Api<Name extends keyof components["schemas"]> = components["schemas"][Name];
  /** One that is sent, and so may leave fields out. */
  type Sent<Name extends keyof components["schemas"]> = Sparse<Api<Name>>;
  /** What every page of a bridge is given. */
  type Bridge = Awaited<ReturnType<typeof import("./bridges/bridge.js").loadBridge>>;
  type Children = ComponentChildren;
  type Tone = "neutral" | "good" | "info" | "warning" | "danger";
  /** From `start` to before `end`, in seconds since 1970. */
  type Period = { start: number; end: number };

  type PathFor<M extends Method> = {
    [P in keyof paths]: paths[P][M] extends undefined ? never : P extends `/v1${infer Rest}` ? Rest : never;
  }[keyof paths];
  /** Those of the path and of the query, together. */
  type ParametersOf<M extends Method, P extends string> = Part<Operation<M, P>, "path"> &
    Part<Operation<M, P>, "query">;
  type BodyOf<M extends Method, P extends string> =
    FormData | (Operation<M, P> extends { requestBody?: infer B } ? Sparse<Json<NonNullable<B>>> : never);
  type AnswerOf<M extends Method, P extends string> =
    Operation<M, P> extends { responses: infer R } ? Json<R[keyof R & (200 | 201 | 202 | 204)]> : never;
  type ItemOf<P extends string> = AnswerOf<"get", P> extends { items: (infer Item)[] } ? Item : never;
}
