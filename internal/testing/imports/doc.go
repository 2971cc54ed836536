// Package imports tests which packages may import which, and what users' programs link. It has only tests.
package imports
