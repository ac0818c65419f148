package crawler

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// hardTokens overlap, repeat, and have every anchor and length that the matcher treats differently.
var hardTokens = strings.Split("abc,*abc,abc*,^abc,abc$,^abc$,^*abcd*$,abcd,abcde*,*bcd,abcdefgh,abcdefghi,*abcdefghij k*,"+
	"a b,a+b c,.co,*a/1,/1.,\x00\x00\x00,é-a,(at),"+strings.Repeat("ab", maxTokenLength/2)+"*", ",")

func foldSlowly(text string) string {
	folded := []byte(strings.ReplaceAll(text, "+", " "))
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// findSlowly tries every token at every position of folded text.
func findSlowly(tokens []string, text string) (found []string) {
	for _, token := range tokens {
		word := foldSlowly(strings.Trim(token, "^*$"))
		for start := range len(text) {
			after, ok := strings.CutPrefix(text[start:], word)
			joinsBefore := start > 0 && isLetter(text[start-1]) && isLetter(word[0]) && token[0] != '*'
			joinsAfter := after != "" && isLetter(after[0]) && isLetter(word[len(word)-1]) && !strings.HasSuffix(token, "*")
			if ok && !joinsBefore && !joinsAfter && (token[0] != '^' || start == 0) && (!strings.HasSuffix(token, "$") || after == "") {
				found = append(found, fmt.Sprintf("%4d %s", start, token))
			}
		}
	}
	slices.Sort(found)
	return found
}

// matcherCheck returns a test of one matcher, which keeps what earlier agents left in its buffer.
func matcherCheck(t testing.TB) func(*testing.T, string) {
	patterns := make([]pattern, 1)
	for _, token := range hardTokens {
		patterns = append(patterns, newPattern(token, 0, &Crawler{Name: token}))
	}
	m, err := newMatcher(patterns)
	if err != nil {
		t.Fatal(err)
	}
	var a foldedAgent
	address := regexp.MustCompile(`@|:/|w\.|\.[a-z]`)
	return func(t *testing.T, agent string) {
		agent = agent[:min(len(agent), maxAgentLength)]
		text := foldSlowly(agent)
		want := findSlowly(hardTokens, text)
		for name, prepare := range map[string]func(){
			"native":   func() { a.set([]byte(agent)); m.filter.sift(&a) },
			"portable": func() { a.setPortable([]byte(agent)); m.filter.siftPortable(&a) },
		} {
			prepare()
			found, _ := m.find(nil, &a)
			var got []string
			for _, f := range found {
				got = append(got, fmt.Sprintf("%4d %s", f.start, f.crawler.Name))
			}
			inOrder := slices.IsSortedFunc(found, func(a, b match) int { return a.start - b.start })
			if slices.Sort(got); string(a.text) != text || !inOrder || !slices.Equal(got, want) {
				t.Fatalf("%s: %q is folded to %q and holds %q, want %q", name, agent, a.text, got, want)
			}
			if !a.mayHoldAddress && address.MatchString(text) {
				t.Fatalf("%s: %q may hold an address", name, agent)
			}
		}
	}
}

// splice joins up to limit pieces, and now and then enough for any length.
func splice(random *rand.Rand, pieces []string, limit int) string {
	if random.IntN(100) == 0 {
		limit = maxAgentLength
	}
	var text strings.Builder
	for range random.IntN(limit + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestMatcherFindsWhatASlowSearchFinds(t *testing.T) {
	check, random := matcherCheck(t), rand.New(rand.NewPCG(3, 4))
	pieces := strings.Split(" ,+,1,Z,A,[,`,{,\xc1,\xab,w,.,:,/,@,0123456789", ",")
	for _, token := range hardTokens {
		word := strings.Trim(token, "^*$")
		pieces = append(pieces, word, strings.ToUpper(word), word[:len(word)-1])
	}
	for range 3000 {
		check(t, splice(random, pieces, 1+random.IntN(20)))
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add(desktop + strings.Join(hardTokens, " "))
	f.Fuzz(matcherCheck(f))
}

// The pass that rules out addresses, and the marks that spare a search, must only ever save time.
func TestShortcutsHideNothing(t *testing.T) {
	id, random := identifier{catalogue: mustLoad(t, "")}, rand.New(rand.NewPCG(5, 6))
	pieces := slices.Concat(slices.Sorted(maps.Keys(namedAgents)), people)
	for range 10 {
		pieces = append(pieces, strings.Split("@,www.,://,.,1,/ab,io, ,; ,huawei,360Spider,Safari/537.36", ",")...)
	}
	for range 20_000 {
		agent := splice(random, pieces, 5)
		id.scan([]byte(agent))
		if id.has(markAppended) != strings.Contains(string(id.text), "safari/537.36; ") {
			t.Fatalf("%q has the marks %b", agent, id.marks)
		}
		if !id.mayHoldAddress {
			if id.mayHoldAddress = true; HasContact(id.text) || slices.ContainsFunc(id.found, id.inContact) {
				t.Fatalf("%q holds an address", agent)
			}
		}
	}
}
