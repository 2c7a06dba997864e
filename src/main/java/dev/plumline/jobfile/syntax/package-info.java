/**
 * YAML and JSON as nodes that know their line, and the means to declare and read an option. It
 * knows no particular setting, so any source or format may use it.
 */
package dev.plumline.jobfile.syntax;
