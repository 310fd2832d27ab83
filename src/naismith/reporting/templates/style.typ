#set par(justify: false)
#v(-1.2em) // the first page has better uses for the gap under the title
#set table(inset: (x: 4pt, y: 3pt), stroke: (_, y) => if y == 0 { (bottom: 0.5pt) })
#show table: set text(size: 8.5pt, hyphenate: false)
#show figure.caption: it => block(
  width: 100%, sticky: it.position == top, align(left, text(size: 8.5pt, it)),
)
#show figure: set block(above: 1.5em, below: 1.5em)
#let verdict(colour, body) = block(
  width: 100%, inset: 8pt, fill: colour.lighten(92%), stroke: (left: 3pt + colour), body,
)
#show <verdict-passed>: it => verdict(rgb("#009e73"), it.body)
#show <verdict-failed>: it => verdict(rgb("#d55e00"), it.body)
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show link: set text(fill: rgb("#0063a0"))
#show quote.where(block: true): it => block(
  above: 1em, inset: (left: 8pt, y: 2pt), stroke: (left: 2pt + luma(200)), it.body,
)
