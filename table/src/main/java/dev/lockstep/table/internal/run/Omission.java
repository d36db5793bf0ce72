package dev.lockstep.table.internal.run;

import java.util.Arrays;
import java.util.BitSet;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.types.RowKind;

/**
 * The values that an update left out, and that the key's previous version has.
 *
 * @param columns their positions
 * @param mayBeGone whether a key without a previous version is known to be deleted later
 */
public record Omission(BitSet columns, boolean mayBeGone) {
  /** In a block, a row of this kind ends in its omission. */
  static final RowKind KIND = RowKind.UPDATE_AFTER;

  byte[] toBytes(int arity) {
    BitSet bits = (BitSet) columns.clone();
    bits.set(arity, mayBeGone);
    return Arrays.copyOf(bits.toByteArray(), lengthFor(arity));
  }

  static Omission of(BinaryRowData row) {
    int length = lengthFor(row.getArity());
    BitSet bits =
        BitSet.valueOf(
            BinarySegmentUtils.copyToBytes(
                row.getSegments(), row.getOffset() + row.getSizeInBytes() - length, length));
    return new Omission(bits.get(0, row.getArity()), bits.get(row.getArity()));
  }

  private static int lengthFor(int arity) {
    return arity / Byte.SIZE + 1;
  }
}
