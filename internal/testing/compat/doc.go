// Package compat has only tests. They hold qgen to what it has released: the
// frozen projects under testdata, the recorded surface, and the manual's code.
package compat
