//! The specification's two longer fingerprints.

use sha2::Digest;

use super::Schema;

impl Schema {
    /// The MD5 of the [canonical form](Self::canonical_form).
    pub fn md5_fingerprint(&self) -> [u8; 16] {
        md5::Md5::digest(self.canonical_form()).into()
    }

    /// The SHA-256 of the [canonical form](Self::canonical_form).
    pub fn sha256_fingerprint(&self) -> [u8; 32] {
        sha2::Sha256::digest(self.canonical_form()).into()
    }
}
