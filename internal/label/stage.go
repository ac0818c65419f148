package label

import (
	"bytes"
	"context"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/internal/secrets"
)

// stageLabels stages the labels of each segment whose labels have changed.
func (d *day) stageLabels(ctx context.Context, r *requests.Reader) error {
	resolver, err := client.NewResolver(d.rules.Settings.TrustedProxies)
	if err != nil {
		return err
	}
	for segment, info := range d.segments {
		if columns := requests.Visitors | requests.Sources | requests.Clients | requests.Forwards; !r.Holds(info, columns) {
			if err := r.Read(ctx, d.folder, info, columns); err != nil {
				return err
			}
		}
		labels := d.labelsOf(&r.Segment, d.labelOf[segment], resolver)
		labels.Again = d.again[segment]
		d.tallyLabels(&r.Segment, labels)
		data := labels.Encode()
		if d.folder.Files[info.LabelsFile()].Sum == xxh3.Hash(data) {
			continue
		}
		if err := d.store.Tx.WriteBytes(ctx, info.LabelsFile(), data); err != nil {
			return err
		}
	}
	return nil
}

// labelsOf takes the visitors' places in the day's verdicts, and numbers them anew for the segment.
func (d *day) labelsOf(s *requests.Segment, of []int32, resolver *client.Resolver) *requests.Labels {
	type claim struct{ label, peer, forwarded int32 }
	labels, numbers, claimed := &requests.Labels{Of: of}, make([]int32, len(d.verdicts)), map[claim]bool{}
	asLogged := !d.rules.Settings.Anonymize && s.Forwards.Len() == 1 && len(s.Forwards.At(0)) == 0
	for i, number := range of {
		v, visitor := &d.verdicts[number], &s.Visitors[i]
		if numbers[number] == 0 {
			labels.Distinct = append(labels.Distinct, v.label())
			numbers[number] = int32(len(labels.Distinct))
		}
		of[i] = numbers[number] - 1
		if !asLogged {
			d.resolve(labels, s, i, v, resolver)
		}
		if v.crawler == nil || len(v.crawler.Lists) == 0 {
			continue
		}
		if c := (claim{of[i], visitor.Client, visitor.Forwarded}); !claimed[c] {
			claimed[c], labels.Claims = true, append(labels.Claims, requests.Claim{Label: of[i], Client: labels.Client(s, i)})
		}
	}
	return labels
}

// resolve records a visitor's client, if that is not its peer.
func (d *day) resolve(labels *requests.Labels, s *requests.Segment, i int, v *verdict, resolver *client.Resolver) {
	peer := s.Clients.At(s.Visitors[i].Client)
	resolved := resolver.Resolve(peer, s.Forwards.At(s.Visitors[i].Forwarded))
	if d.rules.Masks(v.crawler, v.verification) {
		resolved = client.Mask(nil, resolved)
	}
	if bytes.Equal(resolved, peer) {
		return
	}
	if labels.Resolved == nil {
		labels.Resolved = make([][]byte, len(s.Visitors))
	}
	labels.Resolved[i] = bytes.Clone(resolved)
}

func (v *verdict) label() requests.Label {
	label := requests.Label{Site: v.site, Verification: v.verification, Kind: v.Kind, Reasons: v.Reasons, Public: secrets.Public(v.crawler)}
	if c := v.crawler; c != nil {
		label.Crawler, label.Operator, label.Purpose, label.Robots = c.Name, c.Operator, string(c.Purpose), strings.Join(c.RobotsGroups(), " ")
	}
	return label
}

// tallyLabels counts the crawlers and kinds of the rows that this run added. Of many clients with few requests, it takes a sample.
func (d *day) tallyLabels(s *requests.Segment, labels *requests.Labels) {
	const allUpTo, thenOneIn, fewRequests = 1024, 15, 64
	added, t, isNew := make([]int64, len(labels.Distinct)), rules.NewTally(), d.addedSources(s)
	for i, v := range s.Visitors {
		if !isNew[v.Source] {
			continue
		}
		requests := int64(v.End - v.Start)
		added[labels.Of[i]] += requests
		if i >= allUpTo && requests < fewRequests {
			if i%thenOneIn != 0 {
				continue
			}
			requests *= thenOneIn
		}
		t.AddClient(labels.Client(s, i), d.crawlers[labels.Distinct[labels.Of[i]].Crawler], requests)
	}
	for i, label := range labels.Distinct {
		if added[i] == 0 {
			continue
		}
		t.Kinds[label.Kind] += added[i]
		if label.Crawler != "" && label.Verification != crawler.Spoofed {
			t.Crawlers[label.Crawler] += added[i]
		}
	}
	d.addTally(t)
}
