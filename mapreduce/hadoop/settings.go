package hadoop

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

const (
	keyMaps             = "mapreduce.job.maps"
	keyReducers         = "mapreduce.job.reduces"
	keyMapMemory        = "mapreduce.map.memory.mb"
	keyMapCores         = "mapreduce.map.cpu.vcores"
	keyLargestContainer = "yarn.scheduler.maximum-allocation-mb"
	keyMasterJVM        = "yarn.app.mapreduce.am.command-opts"
	keyMasterAdminJVM   = "yarn.app.mapreduce.am.admin-command-opts"
	keyHeartbeat        = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms"
	keyUber             = "mapreduce.job.ubertask.enable"
)

// settings are the user's for this job, over the cluster's.
type settings struct {
	user    map[string]string
	cluster func(key string) string
}

func (s settings) get(key string) string { return cmp.Or(s.user[key], s.cluster(key)) }

// asked returns a number that the user set, or 0. The cluster's own defaults are meant for Java tasks.
func (s settings) asked(key string) int {
	n, _ := strconv.Atoi(s.user[key])
	return n
}

func (s settings) largestContainerMB() int {
	n, _ := strconv.Atoi(s.get(keyLargestContainer))
	return cmp.Or(n, 8192)
}

// protocolSettings are those on which a right result depends.
func protocolSettings() map[string]string {
	return map[string]string{
		"stream.map.input.ignoreKey":                         "true",
		"stream.map.output":                                  "rawbytes",
		"stream.reduce.input":                                "rawbytes",
		"stream.non.zero.exit.is.failure":                    "true",
		"mapreduce.input.lineinputformat.linespermap":        "1",
		"mapreduce.input.fileinputformat.split.minsize":      "1048576", // a manifest is never cut
		"mapreduce.partition.binarypartitioner.left.offset":  "0",
		"mapreduce.partition.binarypartitioner.right.offset": "1",
		"mapreduce.map.failures.maxpercent":                  "0",
		"mapreduce.reduce.failures.maxpercent":               "0",
		"mapreduce.fileoutputcommitter.algorithm.version":    "1", // version 2 is not atomic
		"mapreduce.fileoutputcommitter.marksuccessfuljobs":   "true",
	}
}

// CheckSettings refuses settings that would break the job or publish a secret. It never repeats a secret.
func CheckSettings(user map[string]string) error {
	const secret = `(secret|password|passwd|credential|token|secret[._]?(access_)?key|account\.key[^=]*)`
	secretKey, secretValue := regexp.MustCompile(`(?i)`+secret+`$`), regexp.MustCompile(`(?i)`+secret+`=`)
	fixed := protocolSettings()
	limits := map[string]int{keyMaps: 100_000, keyReducers: maxReducers, keyMapMemory: 1 << 24, keyMapCores: 1024}
	for _, key := range slices.Sorted(maps.Keys(user)) {
		value := user[key]
		if secretKey.MatchString(key) || secretValue.MatchString(value) {
			return fmt.Errorf("%s holds a secret, and anyone who can see a job can read its settings: give credentials to the nodes instead", key)
		}
		if needed, ok := fixed[key]; ok && value != needed {
			return fmt.Errorf("%s must stay %s", key, needed)
		}
		if n, _ := strconv.Atoi(value); limits[key] > 0 && (n < 1 || n > limits[key]) {
			return fmt.Errorf("%s must be a number from 1 to %d, not %q", key, limits[key], value)
		}
	}
	return nil
}

// The JVMs only pass bytes along, so they are set to start quickly and stay small.
const (
	// quickJVM leaves out the optimising compiler, the verifying of Hadoop's own classes, and the collections that loading
	// them sets off. A JVM that lacks an option passes over it.
	quickJVM = "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:MetaspaceSize=128m " +
		"-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
	smallJVM  = "-XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=48m"
	mapJVM    = "-Xmx400m " + smallJVM
	reduceJVM = "-Xmx640m " + smallJVM
	sortMB    = "200"
	// largerJVMMB is how much more a reducer's JVM takes than a map's.
	largerJVMMB = 240
)

// jobSettings returns every setting to submit.
func (j *job) jobSettings() map[string]string {
	all := map[string]string{
		"mapreduce.job.name":           "logmill " + j.Name,
		keyMapMemory:                   strconv.Itoa(j.size.containerMB),
		keyMapCores:                    strconv.Itoa(j.size.workers),
		"mapreduce.reduce.memory.mb":   strconv.Itoa(min(usualContainerMB, j.site.largestContainerMB())),
		"mapreduce.task.io.sort.mb":    sortMB,
		"mapreduce.map.java.opts":      j.jvmOptions("mapreduce.map.java.opts", "mapreduce.admin.map.child.java.opts", mapJVM),
		"mapreduce.reduce.java.opts":   j.jvmOptions("mapreduce.reduce.java.opts", "mapreduce.admin.reduce.child.java.opts", reduceJVM),
		"mapreduce.map.speculative":    "false", // Hadoop measures progress by the manifest, which a task reads at once
		"mapreduce.reduce.speculative": "false",

		"mapreduce.client.progressmonitor.pollinterval": "1000",
		keyHeartbeat: "100",
		keyUber:      "false", // whatever the cluster's default, since a master tries a task only once
	}
	if len(j.Parts) > 0 { // these reducers work as hard as the maps
		all["mapreduce.reduce.memory.mb"] = strconv.Itoa(min(j.size.containerMB+largerJVMMB, j.site.largestContainerMB()))
		all["mapreduce.reduce.cpu.vcores"] = all[keyMapCores]
	} else if j.reducers == 1 { // its JVM can start while the maps run
		all["mapreduce.job.reduce.slowstart.completedmaps"] = "0"
	}
	if len(j.tasks) <= maxUnreduced {
		master := cmp.Or(j.site.cluster(keyMasterJVM), "-Xmx1024m")
		all[keyMasterJVM] = master + " " + quickJVM + serialGC(master+j.site.get(keyMasterAdminJVM))
	}
	if j.inMaster {
		maps.Copy(all, j.masterSettings())
	}
	if key := "mapreduce.client.submit.file.replication"; j.site.cluster(key) == "1" { // one dead DataNode would end the job
		all[key] = cmp.Or(j.site.get("dfs.replication"), "3")
	}
	if j.Queue != "" {
		all["mapreduce.job.queuename"] = j.Queue
	}
	if others := j.nameNodes(); len(others) > 0 { // Hadoop fetches a delegation token from each
		all["mapreduce.job.hdfs-servers"] = strings.Join(others, ",")
	}
	maps.Copy(all, j.Settings)
	maps.Copy(all, protocolSettings())
	all[keyReducers] = strconv.Itoa(j.reducers)
	return all
}

// jvmOptions keeps the cluster's own options under a key, such as system properties, but for those that size the JVM.
func (j *job) jvmOptions(key, adminKey, size string) string {
	options := strings.Fields(j.site.cluster(key))
	options = slices.DeleteFunc(options, func(option string) bool { return strings.HasPrefix(option, "-X") })
	return strings.Join(append(options, size, quickJVM), " ") + serialGC(j.site.get(adminKey))
}

// serialGC picks the collector that starts soonest, unless options may name one: a JVM refuses two.
func serialGC(options string) string {
	if strings.Contains(options, "GC") {
		return ""
	}
	return " -XX:+UseSerialGC"
}

// nameNodes returns the Hadoop file systems that the tasks' paths name.
func (j *job) nameNodes() []string {
	roots := map[string]bool{}
	for _, split := range append(slices.Concat(j.tasks...), mapreduce.Split{Path: j.Folder}) {
		if root := rootOf(split.Path); !hdfsio.IsS3(root) && !strings.HasSuffix(root, "://") {
			roots[root] = true
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

// rootOf returns a URL's scheme and authority.
func rootOf(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return strings.ToLower(scheme) + "://" + authority
}

// plainWord reports whether Hadoop passes text through unharmed: it splits on spaces and commas, and expands globs.
func plainWord(text string) bool {
	return text != "" && !strings.ContainsAny(text, " \t\r\n,{}[]*?#%$\\\"'")
}
