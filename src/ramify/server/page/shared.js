// A run that was saved into this very file, read through the same routes as the server's.

export const shared = JSON.parse(document.getElementById("shared").textContent);
const sharedNodes = new Map(shared?.nodes.map((node) => [node.key, node]));

export function readShared(route, query) {
  const [, , part, key] = route.split("/");
  if (part === "result") return shared.result;
  if (part !== "nodes") return shared.run;
  if (!key) return sharedRows(query);
  if (!sharedNodes.has(key)) throw new Error("This run has no node with that key.");
  return sharedNodes.get(key);
}

function sharedRows({ offset = 0, limit = 100, around, depth = Infinity, toggled = "", find = "" }) {
  const exceptions = new Set(toggled.split(","));
  const wanted = find ? mentioning(find.toLowerCase()) : null;
  const rows = [];
  let hiddenBelow = Infinity;
  for (const node of shared.nodes) {
    if (node.depth > hiddenBelow || wanted?.has(node) === false) continue;
    const isOpen = Boolean(find) || node.depth < depth !== exceptions.has(node.key);
    hiddenBelow = isOpen ? Infinity : node.depth;
    rows.push({ ...node, is_open: isOpen });
  }
  const centre = rows.findIndex((row) => row.key === around);
  const first = centre < 0 ? offset : Math.max(centre - Math.floor(limit / 2), 0);
  return { rows: rows.slice(first, first + limit), offset: first, total: rows.length, seconds: shared.seconds };
}

function mentioning(text) {
  const found = new Set();
  for (const node of shared.nodes) {
    const said = [node.key, node.name, node.status, node.note, node.error, node.rejection].join(" ");
    if (!said.toLowerCase().includes(text)) continue;
    for (let above = node; above; above = sharedNodes.get(above.parent)) found.add(above);
  }
  return found;
}
