package hadoop

// YARN starts a map task on a node that holds the task's split of the job's input, which here is the manifest. So the
// driver packs each task from one node's blocks, and writes that task's manifest to that node alone.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

const (
	// minLocated is the size below which asking where a file lies costs about as much as fetching it.
	minLocated  = 4 << 20
	callsAtOnce = 16
	// placeTries is how often a manifest is written before it is left where it fell.
	placeTries = 10
)

// blockMap has the blocks of files, by path.
type blockMap map[string][]hdfsio.Block

// placement is where a job's tasks should run.
type placement struct {
	blocks blockMap
	nodes  []hdfsio.DataNode // for each task
}

// locate returns the blocks of the job's larger files, or nil if they do not lie on several nodes.
func (j *job) locate(ctx context.Context, cluster capacity) blockMap {
	paths := map[string]bool{}
	for _, split := range j.Splits {
		if split.Bytes >= minLocated && strings.HasPrefix(rootOf(split.Path), "hdfs:") && cluster.ActiveNodes != 1 {
			paths[split.Path] = true
		}
	}
	var mu sync.Mutex
	found := blockMap{}
	calls, callCtx := errgroup.WithContext(ctx)
	calls.SetLimit(callsAtOnce)
	for path := range paths {
		calls.Go(func() error {
			blocks, err := j.stage.store.Blocks(callCtx, path)
			mu.Lock()
			defer mu.Unlock()
			found[path] = blocks
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		j.notef("Tasks are not placed beside their blocks: %v.", err)
		return nil
	}
	hosts := map[string]bool{}
	for _, split := range j.Splits {
		found.eachHolder(split, func(node hdfsio.DataNode, _ int64) { hosts[node.Host] = true })
	}
	if len(hosts) < 2 {
		return nil
	}
	return found
}

// eachHolder passes, for each replica of each block of a split, its node and how much of the split it holds.
func (m blockMap) eachHolder(split mapreduce.Split, visit func(node hdfsio.DataNode, bytes int64)) {
	start, end := int64(0), split.Bytes
	if split.Divisible {
		start, end = split.Start, split.End
	}
	for _, block := range m.from(split.Path, start) {
		if block.Offset >= end {
			break
		}
		for _, node := range block.Nodes {
			visit(node, min(end, block.Offset+block.Length)-max(start, block.Offset))
		}
	}
}

// from returns a file's blocks that end after an offset.
func (m blockMap) from(path string, offset int64) []hdfsio.Block {
	first, _ := slices.BinarySearchFunc(m[path], offset+1, func(b hdfsio.Block, at int64) int { return cmp.Compare(b.Offset+b.Length, at) })
	return m[path][first:]
}

// cut divides the splits at their blocks' ends, and into pieces of at most size.
func (m blockMap) cut(splits []mapreduce.Split, size int64) []mapreduce.Split {
	var pieces []mapreduce.Split
	for _, split := range splits {
		for _, block := range m.from(split.Path, split.Start) {
			if end := block.Offset + block.Length; split.Divisible && end < split.End {
				head := split
				head.End, head.Bytes = end, end-split.Start
				split.Start, split.Bytes = end, split.End-end
				pieces = append(pieces, head)
			}
		}
		pieces = append(pieces, split)
	}
	return mapreduce.Divide(pieces, size)
}

// packer deals pieces into tasks.
type packer struct {
	pieces []mapreduce.Split
	taskOf []int   // for each piece, its task's number plus one, or 0 until it is dealt
	loads  []int64 // the weight of each task so far
	room   int64   // the weight of a full task
}

func (p *packer) fits(task, piece int) bool { return p.loads[task]+weight(p.pieces[piece])/2 <= p.room }

func (p *packer) give(task, piece int) {
	p.taskOf[piece] = task + 1
	p.loads[task] += weight(p.pieces[piece])
}

// pack deals the splits into at most count tasks of even weight, each as far as may be from the blocks of one node.
func (m blockMap) pack(splits []mapreduce.Split, count int) ([][]mapreduce.Split, *placement) {
	p := &packer{pieces: m.cut(splits, max(totalWeight(splits)/int64(4*count), 1<<20)), loads: make([]int64, count)}
	p.taskOf, p.room = make([]int, len(p.pieces)), divideUp(totalWeight(p.pieces), int64(count))
	held, stored := map[hdfsio.DataNode][]int{}, map[hdfsio.DataNode]int64{}
	for i, piece := range p.pieces {
		m.eachHolder(piece, func(node hdfsio.DataNode, bytes int64) {
			if stored[node] += bytes; len(held[node]) == 0 || held[node][len(held[node])-1] != i {
				held[node] = append(held[node], i)
			}
		})
	}
	nodes := shareOut(stored, count)
	p.dealHeld(nodes, held)
	p.dealRest()

	tasks := make([][]mapreduce.Split, count)
	for i, piece := range p.pieces {
		task := &tasks[p.taskOf[i]-1]
		if n := len(*task); n > 0 && piece.Divisible && (*task)[n-1].Input == piece.Input && (*task)[n-1].End == piece.Start {
			(*task)[n-1].End, (*task)[n-1].Bytes = piece.End, (*task)[n-1].Bytes+piece.Bytes
		} else {
			*task = append(*task, piece)
		}
	}
	placed := &placement{blocks: m}
	for i, task := range tasks {
		if len(task) > 0 {
			placed.nodes = append(placed.nodes, nodes[i])
		}
	}
	return slices.DeleteFunc(tasks, func(task []mapreduce.Split) bool { return len(task) == 0 }), placed
}

// shareOut returns a node for each task, so that a node's tasks are in proportion to what it stores.
func shareOut(stored map[hdfsio.DataNode]int64, tasks int) (chosen []hdfsio.DataNode) {
	nodes := slices.SortedFunc(maps.Keys(stored), func(a, b hdfsio.DataNode) int { return cmp.Or(cmp.Compare(a.Host, b.Host), a.WebPort-b.WebPort) })
	given := map[hdfsio.DataNode]int64{}
	for range tasks {
		node := slices.MaxFunc(nodes, func(a, b hdfsio.DataNode) int { return cmp.Compare(stored[a]/(2*given[a]+1), stored[b]/(2*given[b]+1)) })
		given[node]++
		chosen = append(chosen, node)
	}
	return chosen
}

// dealHeld has the tasks take turns at the pieces that their nodes hold, until each is full or finds none.
func (p *packer) dealHeld(nodes []hdfsio.DataNode, held map[hdfsio.DataNode][]int) {
	for dealt := true; dealt; {
		dealt = false
		for task, node := range nodes {
			for len(held[node]) > 0 && p.taskOf[held[node][0]] != 0 {
				held[node] = held[node][1:]
			}
			if len(held[node]) > 0 && p.fits(task, held[node][0]) {
				p.give(task, held[node][0])
				dealt = true
			}
		}
	}
}

// dealRest gives out the pieces that no task's own node could take. Neighbours go to one task for as long as they fit.
func (p *packer) dealRest() {
	task := 0
	for piece := range p.pieces {
		if p.taskOf[piece] != 0 {
			continue
		}
		if !p.fits(task, piece) {
			task = slices.Index(p.loads, slices.Min(p.loads))
		}
		p.give(task, piece)
	}
}

// localShare returns how much of their input the tasks found on the hosts where they ran.
func (p *placement) localShare(tasks [][]mapreduce.Split, hosts map[int]string) float64 {
	var local, total int64
	for task, splits := range tasks {
		for _, split := range splits {
			var held int64
			p.blocks.eachHolder(split, func(node hdfsio.DataNode, bytes int64) {
				if strings.EqualFold(node.Host, hosts[task]) {
					held += bytes
				}
			})
			local, total = local+min(held, split.Bytes), total+split.Bytes
		}
	}
	return float64(local) / float64(max(total, 1))
}

func (j *job) eachManifest(do func(task int, path string) error) error {
	var calls errgroup.Group
	calls.SetLimit(callsAtOnce)
	for task := range j.tasks {
		calls.Go(func() error { return do(task, j.stage.path(manifestFile, strconv.Itoa(task))) })
	}
	return calls.Wait()
}

// placeManifests writes a manifest for each task. One whose node does not answer goes anywhere.
func (j *job) placeManifests(ctx context.Context) error {
	return j.eachManifest(func(task int, path string) error {
		line := fmt.Appendln(nil, task)
		for range placeTries {
			placed, err := j.stage.store.WriteOn(ctx, j.placement.nodes[task], path, line)
			if err != nil {
				return hdfsio.WriteFile(ctx, j.stage.store, path, line)
			}
			if placed {
				break
			}
		}
		return nil
	})
}

// replicateManifests lets the manifests outlive their nodes, now that Hadoop's client has noted where they lie.
func (j *job) replicateManifests(ctx context.Context) {
	replicas, _ := strconv.Atoi(j.site.get("dfs.replication"))
	err := j.eachManifest(func(_ int, path string) error { return j.stage.store.Replicate(ctx, path, cmp.Or(replicas, 3)) })
	if err != nil && ctx.Err() == nil {
		j.warnf("The job will fail if it loses a node: %v.", err)
	}
}
