// Talking to the server.

import { readShared, shared } from "./shared.js";

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";

export class Unreachable extends Error {}

export async function read(route, query = {}) {
  const given = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== null && value !== ""));
  return shared ? readShared(route, given) : (await call("GET", `${route}?${new URLSearchParams(given)}`)).json();
}

export async function send(method, route, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const reply = await call(method, route, isJson ? JSON.stringify(body) : body, isJson);
  return reply.status === 204 ? null : reply.json();
}

async function call(method, route, body, isJson) {
  const headers = { authorization: `Bearer ${TOKEN}`, ...(isJson && { "content-type": "application/json" }) };
  const reply = await fetch(`/api/${route}`, { method, body, headers }).catch(() => {
    throw new Unreachable("The server does not answer. Start `ramify serve` again, and this page carries on.");
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.error ?? `The server failed with status ${reply.status}. Its terminal says why.`);
}

export function linkTo(route) {
  return `/api/${route}?token=${encodeURIComponent(TOKEN)}`;
}

export function isPicture(name) {
  return /\.(png|jpe?g|gif|webp)$/i.test(name);
}

/** An address for an image. Its type is never SVG, which can hold a script. */
export async function pictureAt(run, route) {
  if (!shared) {
    const bytes = await (await call("GET", `runs/${run}/${route}`)).blob();
    return URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
  }
  if (!shared.pictures[route]) throw new Error("That picture is not in this file.");
  return `data:image/png;base64,${shared.pictures[route]}`;
}
