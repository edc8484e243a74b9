package flame

import (
	"cmp"
	"testing"
)

var labels = map[string]string{
	"double field<double>(std::vector<int> const&, unsigned long)":          "field<double>(std::vector<int> const&, unsigned long)",
	"std::pair<int, long> const& ns::pick<int>(int) const":                  "ns::pick<int>(int) const",
	"std::vector<Vec<double>, std::allocator<Vec<double> > >::size() const": "std::vector<…>::size() const",
	"bool operator< <int>(A<int> const&, A<int> const&)":                    "operator< <int>(A<int> const&, A<int> const&)",
	"auto f(int)::{lambda(auto:1)#1}::operator()<int>(int) const":           "f(int)::{lambda(auto:1)#1}::operator()<int>(int) const",
	"decltype (g({parm#1})) call<int>(int)":                                 "call<int>(int)",
	"(anonymous namespace)::sleeper(void*)":                                 "sleeper(void*)",
	"long J.collatz(long)":                                                  "J.collatz(long)",
	"Grid<double>::operator[](unsigned long)":                               "",
	"Grid<double>::operator bool() const":                                   "",
	"operator new(unsigned long)":                                           "",
	"non-virtual thunk to A::f()":                                           "",
	"<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop":                   "",
	"main.(*Grid).relax":                                                    "",
	"halo exchange(x)":                                                      "",
	"time step (outer)":                                                     "",
	"unbalanced <(":                                                         "",
}

func TestLabel(t *testing.T) {
	for name, want := range labels {
		if got := Label(name); got != cmp.Or(want, name) {
			t.Errorf("%q has the label %q", name, got)
		}
	}
}

func FuzzLabel(f *testing.F) {
	for name := range labels {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if label := Label(name); len(label) > len(name) {
			t.Errorf("%q has the longer label %q", name, label)
		}
	})
}
