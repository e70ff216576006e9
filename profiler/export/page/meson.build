# In the order in which the page runs them.
page_modules = files(
  'web/dom.js',
  'web/format.js',
  'web/data.js',
  'web/state.js',
  'web/costs.js',
  'web/calls.js',
  'web/table.js',
  'web/branches.js',
  'web/flame.js',
  'web/charts.js',
  'web/filters.js',
  'web/heap.js',
  'web/lanes.js',
  'web/timeline.js',
  'web/tables.js',
  'web/source.js',
  'web/overview.js',
  'web/main.js',
)

page_sources = [
  files('data.c', 'page.c', 'sources.c', 'tree.c'),
  custom_target(
    input: ['web/page.html', 'web/page.css', page_modules],
    output: 'template.c',
    command: [find_program('python3', native: true), files('embed.py'), '@INPUT@'],
    capture: true,
  ),
]
