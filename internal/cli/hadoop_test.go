package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestHadoopRunnerRefusals(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HADOOP_HOME", t.TempDir())
	log := oneLineLog(t)
	for _, c := range []struct {
		flags string
		code  int
		want  string
	}{
		{"", exitFailed, "cannot find Hadoop's mapred command"},
		{"-D hunter2", exitUsage, "-D takes KEY=VALUE"},
		{"-Dfs.s3a.secret.key=hunter2", exitUsage, "fs.s3a.secret.key holds a secret"},
		{"-D mapreduce.job.reduces=none", exitUsage, "must be a number"},
		{"--staging /tmp", exitUsage, "--staging takes an hdfs:// URL"},
	} {
		var output strings.Builder
		args := append([]string{"run", log, "-o", filepath.Join(t.TempDir(), "out"), "--runner", "hadoop"}, strings.Fields(c.flags)...)
		code := Main(t.Context(), args, strings.NewReader(""), &output, &output)
		if text := output.String(); code != c.code || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("%q: exit %d: %s", c.flags, code, text)
		}
	}
}
