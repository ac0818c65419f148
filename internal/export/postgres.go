package export

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/termtext"
)

const (
	// exportLock is the advisory lock that makes exports to a database take turns: "logmill" in ASCII.
	exportLock = 0x6c6f676d696c6c
	// maxIdentifier is the length in bytes at which PostgreSQL silently cuts a name.
	maxIdentifier = 63
)

// mirror is one export to a schema.
type mirror struct {
	*Selection
	*database
	schema, source string
	register       map[string]registered
}

// WritePostgres makes the tables of a schema equal the selection, in one transaction, sending only the weeks
// that differ. An empty schema means the connection's own. It adds notes to s about what it replaced or left.
func (s *Selection) WritePostgres(ctx context.Context, url, schema string) ([]Written, error) {
	if len(schema) > maxIdentifier {
		return nil, query.Misusef("the schema's name is longer than PostgreSQL's %d bytes", maxIdentifier)
	}
	db, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer db.conn.Close(ctx) // which rolls back what is not committed
	m := &mirror{Selection: s, database: db, schema: schema, source: termtext.Escape(hdfsio.Abs(s.snapshot.Dir()))}
	// At this level, whatever the server's default, an export that waited for the lock sees what the other did.
	m.run("BEGIN ISOLATION LEVEL READ COMMITTED")
	m.run("SELECT pg_advisory_xact_lock($1)", strconv.FormatInt(exportLock, 10))
	m.openSchema()
	m.readRegister()
	var written []Written
	for _, table := range s.Tables {
		if db.err != nil {
			break
		}
		written = append(written, m.sync(table))
		if db.err != nil {
			db.err = fmt.Errorf("table %s: %w", table.Name, db.err)
		}
	}
	m.settleOthers()
	if db.err != nil {
		return nil, fmt.Errorf("PostgreSQL: %w; nothing was changed", db.err)
	}
	m.run("COMMIT")
	if db.err != nil {
		return nil, fmt.Errorf("PostgreSQL: committing: %w; exporting again is safe", db.err)
	}
	return written, nil
}

func (m *mirror) qualified(table string) string {
	return doubleQuoted(m.schema) + "." + doubleQuoted(table)
}

// relationID returns the object id of what has a name in the schema, or "".
func (m *mirror) relationID(table string) string {
	return m.value("SELECT to_regclass($1)::oid", m.qualified(table))
}

func (m *mirror) openSchema() {
	if m.schema == "" {
		m.schema = m.value("SELECT current_schema()")
		if m.schema == "" {
			m.fail("the connection has no schema: name one with --schema")
		}
	} else if m.value("SELECT oid FROM pg_namespace WHERE nspname = $1", m.schema) == "" { // IF NOT EXISTS would need the right to create one
		m.run("CREATE SCHEMA " + doubleQuoted(m.schema))
	}
}

func (m *mirror) columnTypes(table string) map[string]string {
	types := map[string]string{}
	for _, row := range m.run("SELECT attname, format_type(atttypid, NULL) FROM pg_attribute "+
		"WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped", m.qualified(table)) {
		types[row[0]] = row[1]
	}
	return types
}

func (m *mirror) refuseStranger(table string) {
	m.fail("%s.%s is there already and logmill did not make it: export to another schema with --schema", m.schema, table)
}

// sync brings one table up to date. It never drops or truncates one, so views and grants stay, and readers go on.
func (m *mirror) sync(table *query.Table) Written {
	parts := table.Parts(m.Filter)
	versions := map[string]string{}
	for _, part := range parts {
		versions[part.Name] = m.version(part)
	}
	loaded, existed := m.shape(table)
	before := len(loaded)
	if existed {
		m.deleteStale(table, loaded, versions)
	}
	kept := len(loaded)
	parts = slices.DeleteFunc(parts, func(part dataset.Part) bool { return loaded[part.Name].Version != "" })
	if len(parts) > 0 && m.err == nil {
		var rows []int64
		rows, m.err = m.copyParts(m.ctx, m.conn, m.qualified(table.Name), table, parts)
		if m.err == nil {
			for i, part := range parts {
				loaded[part.Name] = loadedPart{versions[part.Name], rows[i]}
			}
		}
	}
	m.record(table.Name, loaded)

	result := Written{Table: table.Name, Rows: rowsOf(loaded)}
	switch {
	case !existed:
		result.Where = "created"
	case len(parts) == 0 && kept == before && before > 0:
		result.Where = "unchanged"
	case kept == 0:
		result.Where = "replaced"
	default:
		result.Where = fmt.Sprintf("weeks: %d kept, %d deleted, %d loaded", kept, before-kept, len(parts))
	}
	return result
}

// version leaves out the ends of the period that do not cut a part's week, so a moving period keeps most weeks.
func (m *mirror) version(part dataset.Part) string {
	filter := m.Filter
	if week, weekly := part.Week(); weekly {
		if !filter.Period.First.After(week.Time()) {
			filter.Period.First = time.Time{}
		}
		if !filter.Period.Last.Before((week + 6).Time()) {
			filter.Period.Last = time.Time{}
		}
	}
	return strings.TrimSpace(fmt.Sprintf("%016x %s", part.Sum, termtext.Escape(filter.String())))
}

// shape makes a table or adds the columns that it lacks. It returns the parts whose rows may stay.
func (m *mirror) shape(table *query.Table) (loaded map[string]loadedPart, existed bool) {
	loaded = map[string]loadedPart{}
	id, entry := m.relationID(table.Name), m.register[table.Name]
	if id != "" && id != entry.relation || table.Name == registerTable {
		m.refuseStranger(table.Name)
	}
	var missing []string
	types := m.columnTypes(table.Name)
	for _, column := range table.Columns {
		switch has, wants := types[column.Name], postgresTypes.of(column); has {
		case wants:
		case "":
			missing = append(missing, doubleQuoted(column.Name)+" "+wants)
		default:
			m.fail("its column %s is %s, but must be %s: change the type or drop the table, and export again", column.Name, has, wants)
		}
	}
	switch {
	case id == "":
		m.run("CREATE TABLE " + m.qualified(table.Name) + " (" + strings.Join(missing, ", ") + ")")
		return loaded, false
	case len(missing) > 0:
		m.run("ALTER TABLE " + m.qualified(table.Name) + " ADD COLUMN " + strings.Join(missing, ", ADD COLUMN "))
	default:
		maps.Copy(loaded, entry.parts)
	}
	if note := fmt.Sprintf("Tables that came from %s now come from %s. To keep both, give each its own --schema.",
		entry.source, m.source); entry.source != m.source && !slices.Contains(m.Notes, note) {
		m.Notes = append(m.Notes, note)
	}
	return loaded, true
}

// deleteStale deletes the rows of the parts that changed or went, and takes those parts out of loaded.
func (m *mirror) deleteStale(table *query.Table, loaded map[string]loadedPart, versions map[string]string) {
	var days []string
	maps.DeleteFunc(loaded, func(name string, part loadedPart) bool {
		var week civil.Date
		stale := versions[name] != part.Version
		if stale && week.UnmarshalText([]byte(name)) == nil {
			for day := week; day < week+7; day++ {
				days = append(days, day.String())
			}
		}
		return stale
	})
	relation := m.qualified(table.Name)
	dated := slices.IndexFunc(table.Columns, func(c query.Column) bool { return c.Kind == query.Date && (c.Name == "week" || c.Name == "day") })
	if len(days) > 0 && len(loaded) > 0 && dated >= 0 {
		m.run("DELETE FROM "+relation+" WHERE "+doubleQuoted(table.Columns[dated].Name)+" = ANY ($1::date[])", "{"+strings.Join(days, ",")+"}")
	}
	// The count is off if stale rows have no date to be found by, or if someone else added or deleted rows.
	if len(loaded) == 0 || m.value("SELECT count(*) FROM "+relation) != strconv.FormatInt(rowsOf(loaded), 10) {
		m.run("DELETE FROM " + relation)
		clear(loaded)
	}
}

// settleOthers deals with our tables that are not in this export, unless the user chose the tables.
func (m *mirror) settleOthers() {
	if m.named {
		return
	}
	var emptied, left []string
	for _, name := range slices.Sorted(maps.Keys(m.register)) {
		entry := m.register[name]
		switch {
		case slices.ContainsFunc(m.Tables, func(t *query.Table) bool { return t.Name == name }):
		case rowsOf(entry.parts) == 0 || m.relationID(name) != entry.relation:
		case slices.Contains(query.TableNames(m.snapshot), name) && entry.source == m.source:
			left = append(left, name)
		default:
			m.run("DELETE FROM " + m.qualified(name))
			m.record(name, map[string]loadedPart{})
			emptied = append(emptied, name)
		}
	}
	if len(left) > 0 {
		m.Notes = append(m.Notes, "Still as an earlier export left them: "+strings.Join(left, ", ")+".")
	}
	if len(emptied) > 0 {
		m.Notes = append(m.Notes, "Emptied, as their rows are not from this DIR: "+strings.Join(emptied, ", ")+".")
	}
}
