/** Names each project by its folder, with as many parent folders as it takes to tell it from the others. */
export function projectNamer(projects: readonly string[]): (project: string) => string {
  const distinct = [...new Set(projects)];
  return (project) => {
    const parts = project.split('/').filter(Boolean);
    const ends = parts.map((_part, index) => parts.slice(-index - 1).join('/'));
    return ends.find((end) => !distinct.some((other) => other !== project && other.endsWith(`/${end}`))) ?? project;
  };
}
