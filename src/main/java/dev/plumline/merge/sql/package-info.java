/** The merge's statements, as pure text. It knows nothing of connections or of Flink. */
package dev.plumline.merge.sql;
