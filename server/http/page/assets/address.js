// What the address names after "#": the run that is shown, and the runs that are compared.

export function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  return { run: parts.get("run") || null, compared: [...new Set(parts.getAll("compare"))] };
}

export function addressWith(changes) {
  const { run, compared } = { ...readAddress(), ...changes };
  const shown = run === null ? [] : [["run", run]];
  return `#${new URLSearchParams([...shown, ...compared.map((name) => ["compare", name])])}`;
}
