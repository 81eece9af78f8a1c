//! Reads a protobuf message one field at a time. The generated types would hold a whole index in
//! memory, at many times its size.

use std::fmt::Display;

use protobuf::CodedInputStream;

use super::UploadLimit;
use crate::error::{Error, Result};

pub(super) enum Value<'a> {
    Number(u64),
    /// A string or a message.
    Bytes(&'a [u8]),
}

/// Passes each field of the message in `input` to `take`, with its number.
pub(super) fn each_field(
    mut input: CodedInputStream<'_>,
    mut take: impl FnMut(u32, Value<'_>) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    while let Some(tag) = input.read_raw_tag_or_eof().map_err(malformed)? {
        let value = match (tag >> 3, tag & 7) {
            (1.., 0) => Value::Number(input.read_raw_varint64().map_err(malformed)?),
            (1.., 1) => Value::Number(input.read_fixed64().map_err(malformed)?),
            (1.., 5) => Value::Number(input.read_fixed32().map_err(malformed)?.into()),
            (1.., 2) => {
                let length = input.read_raw_varint64().map_err(malformed)?;
                UploadLimit::Document.check(length)?;
                input.read_raw_bytes_into(length as u32, &mut buffer).map_err(malformed)?;
                Value::Bytes(&buffer)
            }
            _ => return Err(malformed("it is not protobuf")),
        };
        UploadLimit::Unpacked.check(input.pos())?;
        take(tag >> 3, value)?;
    }
    Ok(())
}

pub(super) fn each_field_of(message: &[u8], take: impl FnMut(u32, Value<'_>) -> Result<()>) -> Result<()> {
    each_field(CodedInputStream::from_bytes(message), take)
}

pub(super) fn malformed(cause: impl Display) -> Error {
    Error::Upload(format!("the upload is cut short, or is not a SCIP index: {cause}"))
}
