/**
 * The rows of queries as messages of text that PostgreSQL reads. {@code JdbcInput} is the way in.
 * Of the target it knows only the types.
 */
package dev.plumline.source.jdbc;
