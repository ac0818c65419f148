package report

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"logmill/internal/block"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

// BlockPage names the page of block rules, and the download beside it.
const BlockPage = "block"

// shownRuleLines is how much of the rules the page shows. The download has all.
const shownRuleLines = 40

var ruleFormatNames = map[block.Format]string{block.Nginx: "nginx", block.Apache: "Apache", block.Nftables: "nftables",
	block.Robots: "robots.txt", block.List: "A list of addresses"}

// BlockRules returns the rules that the page of block rules offers. It needs o.Served.
func BlockRules(ctx context.Context, snapshot *dataset.Snapshot, o Options) (*block.Plan, error) {
	f := newFolder(ctx, snapshot, o)
	plan, err := f.blockRules()
	return plan, cmp.Or(f.err(), err)
}

func (f *folder) blockRules() (*block.Plan, error) {
	format, err := block.ParseFormat(cmp.Or(f.choice(rulesChoice), string(block.Nginx)))
	if err != nil {
		return nil, query.Misusef("%s: %w", rulesChoice, err)
	}
	filter := f.Filter
	if f.leavesOutImpostors() {
		filter = filter.IsNot("verification", spoofed)
	}
	return remembered(f, fmt.Sprintf("block %s %#v", format, filter),
		func() (*block.Plan, error) { return block.Make(f.ctx, f.Served.Store, f.snapshot, filter, format) },
		func(p *block.Plan) int64 { return int64(len(p.Networks)/10 + len(p.Agents)) })
}

// blockSection offers rules against those in view, and tells what they would have stopped.
func blockSection(s *section) {
	if s.wanted != "" || s.cannotShow(s.requests(), "requests") {
		return
	}
	plan, err := s.blockRules()
	if s.fail(err) {
		return
	}
	s.out.Add(`<p class="choices" role="group" aria-label="Write the rules for">`)
	for _, format := range block.Formats {
		s.out.Add(`<a href="{}"{}>{}</a> `, s.link(narrowing{rulesChoice: string(format)}),
			attributeIf(format == plan.Format, ` aria-current="true"`), cmp.Or(ruleFormatNames[format], string(format)))
	}
	s.out.Add(`</p>`)
	s.card("Rules against: "+clip(plan.Chosen, maxCell), "", func() {
		for _, sentence := range plan.Summary() {
			s.paragraph(sentence)
		}
		if plan.IsEmpty() {
			return
		}
		var text strings.Builder
		s.fail(plan.Write(&text))
		lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
		s.out.Add(`<p><a id="rules-file" class="button primary" href="{}" download>Download {}</a></p><pre id="rules" class="scroll" tabindex="0">{}</pre>`,
			s.linkTo(BlockPage, narrowing{}), plan.Format.FileName(), strings.Join(first(lines, shownRuleLines), "\n"))
		if len(lines) > shownRuleLines {
			s.out.Add(`<p class="foot">The first {} of {} lines.</p>`, comma(shownRuleLines), comma(len(lines)))
		}
	})
}
