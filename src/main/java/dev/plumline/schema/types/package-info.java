/**
 * The type that a source's column gets in the target. {@code TypeTable} is the way in. It is pure,
 * and gives only types that every supported target has.
 */
package dev.plumline.schema.types;
