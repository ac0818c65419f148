package hdfsio

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

// Hadoop itself stops expanding variables at 20 levels.
const (
	maxConfDepth = 20
	maxConfValue = 64 << 10
)

// hadoopConf is core-site.xml and hdfs-site.xml. The client library's own reader follows no includes
// and expands no variables, and so could miss that a cluster wants encryption.
type hadoopConf map[string]string

// loadHadoopConf also reads any more files of the same folder.
func loadHadoopConf(more ...string) (hadoopConf, error) {
	dir := os.Getenv("HADOOP_CONF_DIR")
	if home := os.Getenv("HADOOP_HOME"); dir == "" && home != "" {
		dir = filepath.Join(home, "etc", "hadoop")
	}
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("HADOOP_CONF_DIR") != "" && !inTask() {
			return nil, fmt.Errorf("HADOOP_CONF_DIR: %v", err) //nolint:errorlint // must not pass for a missing input
		}
		dir = "/etc/hadoop/conf"
	}
	conf := hadoopConf{}
	var files []string
	for _, name := range append([]string{"core-site.xml", "hdfs-site.xml"}, more...) {
		files = append(files, filepath.Join(dir, name))
	}
	if inTask() {
		files = append(files, "job.xml") // the submitter's settings, which YARN puts in the task's folder
	}
	for _, file := range files {
		if err := conf.load(file, 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return conf, nil
}

// inTask reports whether Hadoop Streaming started this process.
func inTask() bool { return os.Getenv("mapreduce_task_attempt_id") != "" }

func (c hadoopConf) load(file string, depth int) error {
	if depth > maxConfDepth {
		return fmt.Errorf("%s: includes nest over %d deep", file, maxConfDepth)
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	var document struct {
		Elements []struct {
			XMLName  xml.Name
			Name     string    `xml:"name"`
			Value    string    `xml:"value"`
			Href     string    `xml:"href,attr"`
			Fallback *struct{} `xml:"fallback"`
		} `xml:",any"`
	}
	decoder := xml.NewDecoder(f)
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&document); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, element := range document.Elements {
		switch element.XMLName.Local {
		case "property":
			c[strings.TrimSpace(element.Name)] = strings.TrimSpace(element.Value)
		case "include":
			included := strings.TrimPrefix(element.Href, "file://")
			if !filepath.IsAbs(included) {
				included = filepath.Join(filepath.Dir(file), included)
			}
			if err := c.load(included, depth+1); err != nil && element.Fallback == nil {
				return fmt.Errorf("%s: %v", file, err) //nolint:errorlint // must not pass for a missing input
			}
		}
	}
	return nil
}

// get returns a setting with ${key}, ${env.NAME} and ${env.NAME:-default} expanded.
func (c hadoopConf) get(key string) string {
	value := c[key]
	for depth := 0; depth < maxConfDepth && len(value) < maxConfValue && strings.Contains(value, "${"); depth++ {
		value = regexp.MustCompile(`\$\{[^${}]+\}`).ReplaceAllStringFunc(value, func(reference string) string {
			name := reference[2 : len(reference)-1]
			if variable, ok := strings.CutPrefix(name, "env."); ok {
				variable, fallback, _ := strings.Cut(variable, ":-")
				return cmp.Or(os.Getenv(variable), fallback)
			}
			return cmp.Or(c[name], reference)
		})
	}
	return value
}

func (c hadoopConf) list(key string) []string {
	return strings.Fields(strings.ReplaceAll(c.get(key), ",", " "))
}

// wantsPrivacy reports whether the cluster encrypts file data on its own protocol.
func (c hadoopConf) wantsPrivacy() bool {
	return strings.EqualFold(c.get("dfs.encrypt.data.transfer"), "true") ||
		strings.EqualFold(c.get("dfs.data.transfer.protection"), "privacy")
}

func (c hadoopConf) kerberised() bool {
	return strings.EqualFold(c.get("hadoop.security.authentication"), "kerberos")
}

// modes returns the permissions of new files and folders under fs.permissions.umask-mode.
func (c hadoopConf) modes() (file, folder fs.FileMode) {
	mask := fs.FileMode(0o022)
	setting := c.get("fs.permissions.umask-mode")
	if strings.Contains(setting, "=") { // symbolic, such as u=rwx,g=rx,o=
		mask = 0o777
		for clause := range strings.SplitSeq(setting, ",") {
			who, what, _ := strings.Cut(clause, "=")
			for bit := range 9 {
				if strings.ContainsAny(who, "a"+"ogu"[bit/3:][:1]) && strings.Contains(what, "xwr"[bit%3:][:1]) {
					mask &^= 1 << bit
				}
			}
		}
	} else {
		_, _ = fmt.Sscanf(setting, "%o", &mask) // unset keeps the default
	}
	return 0o666 &^ mask, 0o777 &^ mask
}
