// Lists the routes of the OpenAPI description.
import { byId, fill, h, table } from "./dom.js";

const api = await (await fetch("openapi.json")).json();
const resolved = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").pop()] : schema);

function typeOf(schema) {
  const { anyOf, enum: choices, items, title, type } = resolved(schema);
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  return choices?.join(" | ") ?? (items ? `list of ${typeOf(items)}` : schema.$ref ? title : type);
}

function fields(heading, rows) {
  const cells = rows.map(([name, schema]) => [h("code", {}, name), typeOf(schema), schema.description]);
  return rows.length > 0 && table([heading, "Type", "Meaning"], cells);
}

function members(message) {
  const schema = Object.values(message?.content ?? {})[0]?.schema ?? {};
  return Object.entries(resolved(schema.anyOf?.[0] ?? schema.items ?? schema).properties ?? {});
}

function route(path, method, { description, parameters = [], requestBody, responses }) {
  return h(
    "article",
    { class: "card" },
    h("h2", {}, h("span", { class: "tag" }, method.toUpperCase()), " ", h("code", {}, path)),
    h("p", {}, description),
    fields(
      "Parameter",
      parameters.map(({ name, schema }) => [name, schema]),
    ),
    fields("In the body", members(requestBody)),
    fields("In the answer", members(Object.values(responses)[0])),
  );
}

fill(
  byId("routes"),
  Object.entries(api.paths).map(([path, methods]) =>
    Object.entries(methods).map(([method, details]) => route(path, method, details)),
  ),
);
