package hadoop

// A job of one task can run within its master's container, which Hadoop calls uber mode. That saves starting a JVM.

import (
	"strconv"
	"strings"
)

// masterMB is what a master needs beside the container of the task that it runs.
const masterMB = 256

// fitsInMaster reports whether the master should run the job's task.
func (j *job) fitsInMaster(cluster capacity) bool {
	// A master lingers for five seconds after its job, and YARN limits the memory of all masters together. So a large
	// one would keep the next job's waiting.
	if !j.last || len(j.tasks) > 1 || j.reducers > 0 || j.placement != nil {
		return false
	}
	// The fair scheduler gives masters half of a cluster at most.
	if j.size.containerMB > usualContainerMB || j.size.containerMB+masterMB > min(cluster.TotalMB/2, j.site.largestContainerMB()) {
		return false
	}
	// The task must lose no setting that was meant for it.
	for key := range j.Settings {
		for _, prefix := range []string{"mapreduce.map.", "mapred.child.", "yarn.app.mapreduce.am.", keyUber} {
			if strings.HasPrefix(key, prefix) {
				return false
			}
		}
	}
	taskEnv := j.site.get("mapreduce.map.env") + j.site.get("mapred.child.env")
	return (taskEnv == "" || taskEnv == j.site.get("yarn.app.mapreduce.am.env")) &&
		j.site.get("mapreduce.map.node-label-expression") == j.site.get("mapreduce.job.am.node-label-expression")
}

// masterSettings make the master large enough for the task.
func (j *job) masterSettings() map[string]string {
	return map[string]string{
		keyUber:                             "true",
		"yarn.app.mapreduce.am.resource.mb": strconv.Itoa(j.size.containerMB + masterMB),
		"yarn.app.mapreduce.am.resource.cpu-vcores": strconv.Itoa(j.size.workers),
		keyMasterJVM: j.jvmOptions(keyMasterJVM, keyMasterAdminJVM, mapJVM),
		keyHeartbeat: "1000", // it asks for no containers
	}
}
