/**
 * The uses of Flink's internal classes, which a Flink upgrade may break, behind small types of our
 * own. It knows nothing of tables, records or the database.
 */
package dev.plumline.flink;
