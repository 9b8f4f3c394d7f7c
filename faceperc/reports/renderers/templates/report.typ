// The document arrives as JSON. Typst typesets a string literally, so users' text is never markup.
#let report = json(bytes(sys.inputs.report))
#let (blue, amber, grey, border-colour) = (rgb("#0072B2"), rgb("#E69F00"), luma(90), luma(205))
#let render-muted(body) = text(size: 0.86em, fill: grey, body)

// Letter is 50pt shorter than A4, so the 62 rows of a look-up table's page are set closer.
#let (paper, dense-row-inset) = (a4: ("a4", 2.15pt), letter: ("us-letter", 1.74pt)).at(report.paper)
// A one-page report that would have to shrink further continues on a second page.
#let min-scale-factor = 0.65

#set document(title: report.title, date: none)
#set text(size: 10.5pt, lang: "en", region: "gb", ligatures: false)
#set par(leading: 0.55em, spacing: 0.9em)
#set page(paper: paper, margin: (x: 18mm, top: 16mm, bottom: 18mm), footer: context render-muted({
  report.footer
  h(1fr)
  if counter(page).final().first() > 1 {
    report.page_label
    h(1em)
    counter(page).display("1 of 1", both: true)
  }
}))
#show heading.where(level: 1): it => block(
  above: 1.5em, below: 0.8em, width: 100%, sticky: true, inset: (bottom: 0.35em),
  stroke: (bottom: 0.5pt + border-colour), text(size: 14pt, fill: blue, it.body),
)
#show heading.where(level: 2): set text(size: 11.5pt)

#let render-callout(colour, body) = block(
  width: 100%, inset: (x: 9pt, y: 7pt), fill: colour.lighten(92%),
  stroke: (left: 2.5pt + colour), body,
)

#let render-table(columns) = {
  set text(size: 8.8pt, number-width: "tabular")
  // Wrapped columns take the remaining width. If there are none, it is divided among all columns.
  let has-wrapped-column = columns.any(column => column.is_wrapped)
  table(
    columns: columns.map(column => if not has-wrapped-column {
      column.width * 1fr
    } else if column.is_wrapped { 1fr } else { auto }),
    align: (x, y) => (if columns.at(x).is_numeric { right } else { left })
      + (if y == 0 { bottom } else { top }),
    inset: (x: 4pt, y: 3.2pt),
    stroke: none,
    fill: (_, y) => if y == 0 { luma(232) } else if calc.even(y) { luma(247) },
    table.header(..columns.map(column => strong(column.label))),
    ..range(columns.first().cells.len())
      .map(row => columns.map(column => column.cells.at(row)))
      .flatten(),
    table.hline(stroke: 0.5pt + border-colour),
  )
}

#let render-dense-table(columns, group-size) = layout(size => {
  set text(size: 9pt, number-width: "tabular")
  // Each column gets the width of its longest cell or word, and an equal part of the remainder.
  let widths = columns.map(column => calc.max(
    measure(column.cells.sorted(key: cell => cell.clusters().len()).last()).width,
    ..column.label.split(if column.label.contains("–") { "\n" } else { " " })
      .map(word => measure(strong(word)).width),
  ))
  let padding = (size.width - widths.sum()) / columns.len()
  table(
    columns: widths.map(width => width + padding),
    align: center + bottom,
    inset: (_, y) => (x: 0pt, y: if y == 0 { 3.2pt } else { dense-row-inset }),
    stroke: (x, _) => if group-size > 0 and x > 0 and calc.rem(x, group-size) == 0 {
      (left: 0.5pt + grey)
    },
    fill: (_, y) => if y == 0 { luma(232) } else if calc.even(y) { luma(244) },
    table.header(..columns.map(column => strong(column.label))),
    ..range(columns.first().cells.len())
      .map(row => columns.map(column => column.cells.at(row)))
      .flatten(),
    table.hline(stroke: 0.5pt + border-colour),
  )
})

#let render-block(item) = if item.kind == "lead" {
  render-callout(blue, text(size: 1.1em, item.text))
} else if item.kind == "text" {
  par(item.text)
} else if item.kind == "heading" {
  heading(level: 2, item.text)
} else if item.kind == "figures" {
  block(breakable: false, grid(
    columns: (1fr,) * item.figures.len(), gutter: 6pt, inset: 7pt, stroke: 0.5pt + border-colour,
    ..item.figures.map(((label, value, detail)) => stack(
      spacing: 6pt, text(size: 0.92em, label),
      text(size: if value.clusters().len() > 12 { 1.2em } else { 1.8em }, weight: "bold", value),
      render-muted(detail),
    )),
  ))
} else if item.kind == "facts" {
  set text(size: 0.92em)
  grid(
    columns: (32mm, 1fr), column-gutter: 8pt, row-gutter: 0.8em,
    ..item.facts.map(((label, value)) => (strong(label), value)).flatten(),
  )
} else if item.kind == "notes" {
  set text(size: 0.92em)
  for (level, note) in item.notes {
    if level == "warning" { block(spacing: 0.6em, render-callout(amber, note)) } else {
      list.item(if level == "read" { render-muted(note) } else { note })
    }
  }
} else if item.kind == "table" and item.is_dense {
  block(breakable: false, below: 1.2em, {
    block(below: 0.6em, render-dense-table(item.columns, item.group_size))
    render-muted(item.caption)
  })
} else if item.kind == "table" {
  let part-count = item.column_groups.len()
  for (index, columns) in item.column_groups.enumerate() {
    if part-count > 1 {
      block(sticky: true, below: 0.5em, render-muted[Columns: part #(index + 1) of #part-count])
    }
    // A short table stays on the page of its caption.
    block(
      below: 0.6em, breakable: columns.first().cells.len() > 15,
      sticky: index + 1 == part-count and columns.first().cells.len() <= 30,
      render-table(columns),
    )
  }
  block(above: 0.6em, below: 1.2em, render-muted(item.caption))
} else if item.kind == "chart" {
  block(breakable: false, below: 1.2em, {
    block(below: 0.4em, image(bytes(item.svg), format: "svg", width: 100%, alt: item.caption))
    render-muted(item.caption)
  })
}

#let body = {
  block(below: 0.7em, text(size: 19pt, weight: "bold", report.title))
  block(below: 1.2em, text(fill: grey, report.subtitle))
  for item in report.opening { render-block(item) }
  for section in report.sections {
    heading(level: 1, section.title)
    for item in section.blocks { render-block(item) }
  }
}

#if report.is_one_page {
  // Content that overflows the page, such as a person's many notes, is scaled down to fit.
  layout(page-size => {
    let page-body = block(width: page-size.width, breakable: false, body)
    let scale-factor = calc.min(1, 0.995 * (page-size.height / measure(page-body).height))
    if scale-factor < min-scale-factor { body } else {
      align(center, scale(scale-factor * 100%, reflow: true, align(left, page-body)))
    }
  })
} else { body }
