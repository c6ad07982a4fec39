// Package managedfields interprets the managed fields of server-side apply: whether an object is still as a manager
// applied it, and which fields an apply must remove. A manager loses a field when another one changes or removes it,
// so these checks need no schema, and are not affected by defaults or by normalization such as 2000m to 2.
package managedfields
