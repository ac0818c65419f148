package export

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"logmill/hdfsio"
	"logmill/internal/query"
	"logmill/internal/termtext"
)

// sqlTypes spells the kinds of column in one system.
type sqlTypes struct{ text, int32, int64, float32, float64, timestamp string }

func (t sqlTypes) of(c query.Column) string {
	switch {
	case c.Kind == query.Text:
		return t.text
	case c.Kind == query.Integer && c.Bits == 32:
		return t.int32
	case c.Kind == query.Integer:
		return t.int64
	case c.Kind == query.Float && c.Bits == 32:
		return t.float32
	case c.Kind == query.Float:
		return t.float64
	case c.Kind == query.Boolean:
		return "boolean"
	case c.Kind == query.Date:
		return "date"
	}
	return t.timestamp
}

// dialect is how one query engine declares a table over a folder of Parquet files.
type dialect struct {
	types      sqlTypes
	identifier func(string) string
	literal    func(string) string
	s3Scheme   string
	// statement takes the table's name, its columns and its location.
	statement string
}

var hiveTypes = sqlTypes{"string", "int", "bigint", "float", "double", "timestamp"}

const hiveStatement = "CREATE EXTERNAL TABLE IF NOT EXISTS %s (\n%s\n)\nSTORED AS PARQUET\nLOCATION %s;\n"

var dialects = map[string]dialect{
	"hive":   {hiveTypes, backquoted, backslashed, "s3a", hiveStatement},
	"athena": {hiveTypes, backquoted, backslashed, "s3", hiveStatement},
	"spark":  {hiveTypes, backquoted, backslashed, "s3a", "CREATE TABLE IF NOT EXISTS %s (\n%s\n)\nUSING parquet\nLOCATION %s;\n"},
	"trino": {sqlTypes{"varchar", "integer", "bigint", "real", "double", "timestamp(3)"}, doubleQuoted, singleQuoted, "s3",
		"CREATE TABLE IF NOT EXISTS %s (\n%s\n)\nWITH (format = 'PARQUET', external_location = %s);\n"},
	"duckdb": {identifier: doubleQuoted, literal: singleQuoted, s3Scheme: "s3",
		statement: "CREATE OR REPLACE VIEW %[1]s AS\nSELECT * FROM read_parquet(%[3]s, union_by_name = true, hive_partitioning = false);\n"},
}

// Dialects lists what DDL takes.
const Dialects = "duckdb, spark, hive, trino or athena"

func doubleQuoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func backquoted(name string) string   { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// backslashed also hides semicolons, at which some of Hive's and Spark's clients split, and the $ of their variables.
func backslashed(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, ";", `\073`, "$", `\044`).Replace(text) + "'"
}

// DDL returns the statements that declare the tables, in place, to a query engine. The schema may be empty.
func (s *Selection) DDL(engine, schema string) (string, error) {
	engine = strings.ToLower(engine)
	d, ok := dialects[engine]
	if !ok {
		return "", query.Misusef("choose the DDL's dialect with --dialect: %s", Dialects)
	}
	if s.Filter.String() != "" {
		return "", query.Misusef("DDL points at the files as they are, so it takes no filters: put them in your queries")
	}
	if slices.ContainsFunc(s.Tables, (*query.Table).IsRequests) {
		return "", query.Misusef("the requests' files hold no labels, so no statement can declare them; 'logmill extract DIR' writes them as one Parquet file")
	}
	root, err := d.root(engine, hdfsio.Join(s.snapshot.Dir(), "tables"))
	if err != nil {
		return "", err
	}
	var statements []string
	var prefix string
	if schema != "" {
		statements, prefix = append(statements, "CREATE SCHEMA IF NOT EXISTS "+d.identifier(schema)+";\n"), d.identifier(schema)+"."
	}
	for _, table := range s.Tables {
		location := root + "/" + table.Name + "/"
		if engine == "duckdb" {
			location = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(location) + "*.parquet"
		}
		if engine == "hive" && slices.ContainsFunc(table.Columns, isTimestamp) {
			statements = append(statements, d.declareInMillis(prefix, table, location)...)
		} else {
			statements = append(statements, d.declare(prefix+d.identifier(table.Name), table.Columns, location))
		}
	}
	return strings.Join(statements, "\n"), nil
}

func isTimestamp(c query.Column) bool { return c.Kind == query.Timestamp }

func (d dialect) declare(name string, columns []query.Column, location string) string {
	var lines []string
	for _, column := range columns {
		lines = append(lines, "  "+d.identifier(column.Name)+" "+d.types.of(column))
	}
	return fmt.Sprintf(d.statement, name, strings.Join(lines, ",\n"), d.literal(location))
}

// declareInMillis is for Hive, which before version 4 reads an int64 only as a number. A view gives the timestamps.
// It makes them from text, since Hive 4 refuses to cast a number to one.
func (d dialect) declareInMillis(prefix string, table *query.Table, location string) []string {
	const timestamp = "CAST(concat(from_unixtime(floor(%[1]s / %[2]d)), '.', lpad(CAST(pmod(%[1]s, %[2]d) AS string), %[3]d, '0')) AS timestamp) AS %[1]s"
	var values []string
	for _, column := range table.Columns {
		value := d.identifier(column.Name)
		if isTimestamp(column) {
			perSecond := int(time.Second / column.Unit)
			value = fmt.Sprintf(timestamp, value, perSecond, len(strconv.Itoa(perSecond))-1)
		}
		values = append(values, "  "+value)
	}
	d.types.timestamp = d.types.int64
	files := prefix + d.identifier(table.Name+"_millis")
	return []string{d.declare(files, table.Columns, location),
		fmt.Sprintf("CREATE VIEW IF NOT EXISTS %s AS SELECT\n%s\nFROM %s;\n", prefix+d.identifier(table.Name), strings.Join(values, ",\n"), files)}
}

// root spells a folder as the engine needs it.
func (d dialect) root(engine, folder string) (string, error) {
	scheme, rest, _ := strings.Cut(folder, "://")
	local := hdfsio.IsLocal(folder)
	switch {
	case strings.ContainsFunc(folder, termtext.IsActive):
		return "", query.Misusef("%s has a control character in its name, which DDL cannot carry", folder)
	case hdfsio.IsS3(folder) && !strings.EqualFold(scheme, "gs"):
		return d.s3Scheme + "://" + rest, nil
	case engine == "athena":
		return "", query.Misusef("Athena reads only S3: give a DIR that starts with s3://")
	case engine == "duckdb" && !local && !hdfsio.IsS3(folder):
		return "", query.Misusef("DuckDB does not read %s: give a DIR on disk or in S3", scheme)
	case !local:
		return folder, nil
	}
	folder = filepath.ToSlash(hdfsio.Abs(folder))
	if engine != "duckdb" {
		folder = "file:///" + strings.TrimPrefix(folder, "/")
	}
	return folder, nil
}
