/**
 * One column's values: checked against its type, and written as the text that PostgreSQL reads. A
 * type is a {@link dev.plumline.value.Converter} in a subpackage, and one line in {@code
 * schema.Converters}. Knows nothing of formats, tables, Flink or connections.
 */
package dev.plumline.value;
