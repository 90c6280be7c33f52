// The box that takes one input: a file, or a URL where the operator allows any.
import { upload } from "./api.js";
import { h, number, percent } from "./dom.js";
import { project } from "./project.js";

const ROLES = { source: "Your records, which get the links", target: "The records to link them to" };
const FORMATS = "Turtle, N-Triples, RDF/XML, JSON-LD, CSV, Excel and more, also zipped";

function size(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} kB` : `${number(Math.round(bytes / 2 ** 20))} MB`;
}

export function sideBox(position, onChange) {
  const side = position ? "target" : "source";
  let inputs = 2;
  const name = () => (inputs === 2 ? `the ${side}` : inputs === 1 && !position ? "the input" : `input ${position + 1}`);
  const legend = h("legend", {}),
    role = h("p", { class: "quiet" });
  let sent = null; // the file that was chosen last: its `name`, and its `share`, `id` or `error` so far
  const title = h("strong", {}),
    status = h("span", { class: "quiet", role: "status" });
  const picker = h("input", { type: "file", class: "unseen" });
  const url = h("input", { type: "url", oninput: onChange });
  const urlField = h("label", {}, "Or a SPARQL endpoint or a dump", url);
  const zone = h("label", { class: "drop" }, picker, title, status);
  const field = (name, label, placeholder, isList = false) =>
    h("label", {}, label, h("input", { name: `${side}_${name}`, placeholder, "data-list": isList }));
  const details = h(
    "details",
    {},
    h("summary", {}, "Class, columns, graph"),
    field("class", `Link only this class (--${side}-class)`, "All"),
    field("id", `A table's id column (--${side}-id)`, "id"),
    field("name", `The column or property with the name (--${side}-name)`, "Work it out", true),
    field("ignore", `Columns or properties to leave out (--${side}-ignore)`, "With ; between them", true),
    field("sheet", `A workbook's sheet (--${side}-sheet)`, "The one with the id column"),
    field("base", `IRI before a table's ids (--${side}-base)`, "https://example.org/id/"),
    field("graph", `An endpoint's named graphs to read (--${side}-graph)`, "All", true),
    field("format", `Format (--${side}-format)`, "By the file's name"),
  );
  const element = h(
    "fieldset",
    { class: `card side ${side}` },
    legend,
    role,
    zone,
    urlField,
    position < 2 && details, // the second input's settings are for all the later ones too
  );

  async function take(file) {
    if (!file) return;
    const own = (sent = { name: file.name, size: size(file.size), share: 0 });
    url.value = picker.value = "";
    onChange();
    try {
      if (file.size > project.max_upload) {
        throw new Error(`The limit is ${size(project.max_upload)}. Compress it, or give a larger --max-upload.`);
      }
      own.id = await upload(file, (share) => {
        own.share = share;
        draw();
      });
    } catch (error) {
      own.error = error.message;
    }
    onChange();
  }
  picker.onchange = () => take(picker.files[0]);
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    take(event.dataTransfer.files[0]);
  };

  const given = () => url.value.trim() || sent?.id;
  const isReady = () => Boolean(given() || (!sent && project.inputs[position]));

  function draw(wanted = inputs) {
    const last = project.inputs[position],
      file = url.value ? null : sent;
    inputs = wanted;
    element.hidden = position >= inputs;
    legend.textContent = name().replace("the ", "");
    picker.ariaLabel = `The ${legend.textContent} file`;
    role.textContent = inputs === 2 ? ROLES[side] : position === 1 ? "Its settings hold for the later inputs too" : "";
    urlField.hidden = !project.allowed_urls.length;
    url.placeholder = project.allowed_urls[0] ?? "";
    title.textContent = file?.name ?? (url.value ? null : last) ?? "Choose a file, or drop it here";
    if (file?.id) status.textContent = `${file.size}, uploaded`;
    else if (file) status.textContent = file.error ?? `Uploading, ${percent(file.share)}`;
    else status.textContent = last && !url.value ? "As last time. Choose or drop a newer file to replace it." : FORMATS;
    zone.classList.toggle("filled", isReady() && !url.value);
    zone.classList.toggle("bad", Boolean(file?.error));
  }
  function clear() {
    [sent, url.value, details.open] = [null, "", false];
  }
  return { name, element, given, isReady, draw, clear };
}
