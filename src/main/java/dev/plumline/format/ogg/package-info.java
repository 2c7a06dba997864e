/** Oracle GoldenGate's JSON messages. Knows nothing of the tables that they go to. */
package dev.plumline.format.ogg;
