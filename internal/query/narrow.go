package query

// test is a condition on the requests.
type test struct {
	condition
	inputs []*requestColumn
}

func (t *Table) testsOf(conditions []condition) ([]test, error) {
	tests := make([]test, len(conditions))
	for i, c := range conditions {
		columns, err := t.columnsNamed(c.columns)
		if err != nil {
			return nil, err
		}
		tests[i].condition = c
		if tests[i].inputs, err = t.requestColumns(columns); err != nil {
			return nil, err
		}
	}
	return tests, nil
}

func (t *test) passes(v *Value) bool {
	switch {
	case t.anyKind != nil:
		return t.anyKind(*v)
	case v.Null:
		return false
	case t.text != nil:
		return t.text(v.Text)
	}
	return t.integer(v.Int)
}

// narrowed visits the rows that pass some tests, unless there are none.
func (s *selection) narrowed(tests []test, visit func(*selection) error) error {
	if len(s.rows) == 0 {
		return nil
	} else if len(tests) == 0 {
		return visit(s)
	}
	if err := s.load(tests[0].inputs...); err != nil {
		return err
	}
	scratch := s.scratch()
	defer scratch.release()
	places, all := s.passing(&tests[0], scratch)
	if all {
		return s.narrowed(tests[1:], visit)
	}
	narrow := s.newSelection(len(places))
	defer narrow.release()
	narrow.wider, narrow.places, narrow.splits = s, places, map[*split]*split{s.byVisitor: narrow.byVisitor}
	gather(narrow.rows, s.rows, places)
	gather(narrow.byVisitor.of, s.byVisitor.of, places)
	return narrow.narrowed(tests[1:], visit)
}

// passing tries a test once on each distinct value. It returns the positions that pass, unless all do.
func (s *selection) passing(t *test, scratch *selection) (places []int32, all bool) {
	var passed []int32 // 0 or 1 for each position
	for _, input := range t.inputs {
		c := s.coded(input)
		verdicts, value := zeros(scratch.int32s(c.count)), Value{Kind: input.Kind, unit: input.Unit}
		var tried, passes int32
		for code, position := range scratch.positions(c) {
			if position >= 0 {
				c.set(&value, int32(code))
				verdicts[code] = int32(oneIf(t.passes(&value)))
				tried, passes = tried+1, passes+verdicts[code]
			}
		}
		if passes == tried {
			return nil, true
		} else if passes == 0 {
			continue
		}
		if c.codes != nil {
			verdicts = gather(scratch.int32s(c.parts), verdicts, c.codes)
		}
		earlier := passed
		passed = gather(scratch.int32s(len(s.rows)), verdicts, c.of)
		for position, pass := range earlier {
			passed[position] |= pass
		}
	}
	var n int32
	for position, pass := range passed { // the places overwrite the verdicts that have been read
		passed[n] = int32(position)
		n += pass
	}
	return passed[:n], false
}
