package export

import (
	"encoding/json"

	"logmill/internal/termtext"
)

// registerTable says which tables of a schema are ours, and what each holds.
const registerTable = "logmill_exports"

// loadedPart is the register's record of one part's rows.
type loadedPart struct {
	// Version changes when the rows would: it is the part's checksum, and the filter as it bears on the part.
	Version string `json:"version"`
	Rows    int64  `json:"rows"`
}

// registered is the register's record of one table.
type registered struct {
	// relation is the table's object id, which tells it from another that has taken its name since.
	relation string
	source   string
	parts    map[string]loadedPart
}

func (m *mirror) readRegister() {
	if m.relationID(registerTable) == "" {
		// A regclass is dumped by name, so the register still fits after a restore.
		m.run("CREATE TABLE " + m.qualified(registerTable) + " (table_name text PRIMARY KEY, relation regclass NOT NULL, " +
			"source text NOT NULL, filter text NOT NULL, exported_at timestamptz NOT NULL, parts jsonb NOT NULL)")
	} else if types := m.columnTypes(registerTable); types["relation"] != "regclass" || types["parts"] != "jsonb" {
		m.refuseStranger(registerTable)
	}
	m.register = map[string]registered{}
	for _, row := range m.run("SELECT table_name, relation::oid, source, parts FROM " + m.qualified(registerTable)) {
		entry := registered{relation: row[1], source: row[2]}
		if err := json.Unmarshal([]byte(row[3]), &entry.parts); err != nil {
			m.fail("reading %s: %w", registerTable, err)
		}
		m.register[row[0]] = entry
	}
}

func (m *mirror) record(table string, parts map[string]loadedPart) {
	text, _ := json.Marshal(parts) // strings and integers always encode
	m.run("INSERT INTO "+m.qualified(registerTable)+" VALUES ($1, to_regclass($2), $3, $4, now(), $5) ON CONFLICT (table_name) DO UPDATE SET "+
		"relation = excluded.relation, source = excluded.source, filter = excluded.filter, exported_at = excluded.exported_at, parts = excluded.parts",
		table, m.qualified(table), m.source, termtext.Escape(m.Filter.String()), string(text))
}

func rowsOf(parts map[string]loadedPart) (rows int64) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}
