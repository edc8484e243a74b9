package gpu

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
)

// An inventory sums work by name and by what launched it. Its times are in nanoseconds.
type inventory struct {
	entries  map[origin]amount
	launches Launches
}

type origin struct {
	name           string
	class          chrome.Class
	operator, call string
}

type amount struct {
	count, unsized int
	time, bytes    float64
}

func (a amount) plus(b amount) amount {
	return amount{a.count + b.count, a.unsized + b.unsized, a.time + b.time, a.bytes + b.bytes}
}

func inventoryOf(all []work) inventory {
	// The names of kernels are long, so they are summed by pointer first.
	type key struct{ work, operator, call *chrome.Activity }
	var inv inventory
	var keys []key
	sums := map[key]amount{}
	for _, w := range all {
		if w.IsMarker() {
			continue
		}
		k, a := key{work: w.Activity}, amount{count: 1, time: float64(w.length()), bytes: float64(max(w.bytes, 0))}
		if w.bytes < 0 {
			a.unsized = 1
		}
		if w.launch != nil {
			k.operator, k.call = w.launch.operator, w.launch.Activity
			inv.launches.count(&w)
		}
		sum, known := sums[k]
		if !known {
			keys = append(keys, k)
		}
		sums[k] = sum.plus(a)
	}
	name := func(a *chrome.Activity) string {
		if a == nil {
			return ""
		}
		return a.Name
	}
	inv.entries = make(map[origin]amount, len(keys))
	for _, k := range keys {
		o := origin{k.work.Name, k.work.Class, name(k.operator), name(k.call)}
		inv.entries[o] = inv.entries[o].plus(sums[k])
	}
	return inv
}

func (l *Launches) count(w *work) {
	delay := max(w.begin-w.launch.end, 0)
	one := Launches{
		Count: 1, CallSeconds: float64(w.launch.length()) / float64(w.launch.launched),
		DelaySeconds: float64(delay), LongestDelay: float64(delay),
	}
	if delay > longDelay {
		one.Delayed = 1
	}
	if w.launch.launched == 1 && w.length() < w.launch.length() {
		one.Short = 1
	}
	l.add(one)
}

func (l *Launches) add(m Launches) {
	l.Count, l.Delayed, l.Short = l.Count+m.Count, l.Delayed+m.Delayed, l.Short+m.Short
	l.CallSeconds, l.DelaySeconds, l.LongestDelay = l.CallSeconds+m.CallSeconds, l.DelaySeconds+m.DelaySeconds, max(l.LongestDelay, m.LongestDelay)
}

// deviceOf returns all but the Times of the work of some ranks.
func deviceOf(ranks []*summary) Device {
	const topKernels = 10
	d := Device{Transfers: []Transfer{}, Kernels: []Kernel{}}
	entries := map[origin]amount{}
	for _, r := range ranks {
		d.Launches.add(r.inventory.launches)
		for o, a := range r.inventory.entries {
			entries[o] = entries[o].plus(a)
		}
	}
	d.Launches.CallSeconds /= 1e9
	d.Launches.DelaySeconds /= 1e9
	d.Launches.LongestDelay /= 1e9

	// In this order the entries of a name are together, and the heaviest leads them.
	origins := slices.SortedFunc(maps.Keys(entries), func(a, b origin) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.class, b.class), cmp.Compare(entries[b].time, entries[a].time),
			cmp.Compare(a.operator, b.operator), cmp.Compare(a.call, b.call))
	})
	var kernelTime float64
	for len(origins) > 0 {
		lead, sum := origins[0], amount{}
		for ; len(origins) > 0 && origins[0].name == lead.name && origins[0].class == lead.class; origins = origins[1:] {
			sum = sum.plus(entries[origins[0]])
		}
		if lead.class == chrome.Memory {
			d.Transfers = append(d.Transfers, sum.transfer(lead.name))
			continue
		}
		kernelTime += sum.time / 1e9
		d.Kernels = append(d.Kernels, Kernel{
			Name: lead.name, Count: sum.count, Seconds: sum.time / 1e9,
			Operator: lead.operator, Call: lead.call, Communicates: lead.class == chrome.Communication,
		})
	}
	slices.SortStableFunc(d.Transfers, func(a, b Transfer) int { return cmp.Compare(b.Seconds, a.Seconds) })
	slices.SortStableFunc(d.Kernels, func(a, b Kernel) int { return cmp.Compare(b.Seconds, a.Seconds) })
	d.Kernels = d.Kernels[:min(len(d.Kernels), topKernels)]
	for i, k := range d.Kernels {
		d.Kernels[i].Percent = percent(k.Seconds, kernelTime)
	}
	return d
}

func (a amount) transfer(name string) Transfer {
	t := Transfer{Name: name, Count: a.count, Seconds: a.time / 1e9}
	if a.unsized == 0 {
		t.Bytes = &a.bytes
	}
	return t
}

// percent returns a part as a percentage of a whole, or 0 if the whole is 0.
func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * (part / whole)
}
