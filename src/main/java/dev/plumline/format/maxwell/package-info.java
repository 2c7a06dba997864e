/** Maxwell's messages, each with one row. Knows nothing of the tables that they go to. */
package dev.plumline.format.maxwell;
