// Calls to the service. Paths are relative, so that it also works under a proxy's prefix.
import { byId, h, query } from "./dom.js";

const UNREACHABLE = "The service does not answer. Is it still running?";

let signingIn = null;

function signIn() {
  if (sessionStorage.token) byId("token-hint").textContent = "That token is wrong.";
  byId("sign-in").showModal();
  byId("sign-in").oncancel = (event) => event.preventDefault();
  return new Promise((resolve) => {
    byId("token-form").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.token = byId("token").value.trim();
      byId("sign-in").close();
      signingIn = null;
      resolve();
    };
  });
}

const login = () => (sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {});

export async function send(path, method = "GET", body = undefined) {
  const headers = { ...login(), "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 401) {
    await (signingIn ??= signIn());
    return send(path, method, body);
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The service answered ${response.status}.`);
}

export const get = async (path, parameters = {}) => (await send(`${path}?${query(parameters)}`)).json();
export const post = async (path, body = {}) => (await send(path, "POST", body)).json();

// Reviewers who give no name must still be told apart.
export const guest = (localStorage.guest ??= `Guest ${1000 + Math.floor(9000 * Math.random())}`);
export const signed = () => ({ who: byId("who").value.trim() || guest });

export async function download(name, run = null) {
  const href = URL.createObjectURL(await (await send(`downloads/${name}?${query({ run })}`)).blob());
  h("a", { href, download: run ? `run-${run}-${name}` : name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Resolves to the upload's id. Unlike fetch, XMLHttpRequest tells how far it has got.
export function upload(file, onShare = () => {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `api/uploads/${encodeURIComponent(file.name)}`);
    for (const header of Object.entries(login())) request.setRequestHeader(...header);
    request.responseType = "json";
    request.upload.onprogress = (event) => onShare(event.loaded / event.total);
    request.onerror = () => reject(new Error(`${file.name} could not be sent. A folder must be zipped first.`));
    request.onload = () => {
      if (request.status === 201) resolve(request.response.id);
      else reject(new Error(request.response?.detail ?? `The service answered ${request.status}.`));
    };
    request.send(file);
  });
}
