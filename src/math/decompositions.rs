//! Dense decompositions on the calling thread.
//!
//! faer's own shorthands follow a global setting for threads, which any other crate in the program can change or disable.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::{evd, householder, svd};
use faer::{Conj, Mat, MatRef, Par};

fn with_stack<T>(size: StackReq, run: impl FnOnce(&mut MemStack) -> T) -> T {
    run(MemStack::new(&mut MemBuffer::new(size)))
}

/// The inverse of a positive definite matrix. `None` if it is not that.
pub(crate) fn inverse(mut matrix: Mat<f64>) -> Option<Mat<f64>> {
    let (size, mut inverse) = (matrix.nrows(), Mat::zeros(matrix.nrows(), matrix.nrows()));
    with_stack(llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()), |stack| {
        llt::factor::cholesky_in_place(
            matrix.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
    })
    .ok()?;
    with_stack(llt::inverse::inverse_scratch::<f64>(size, Par::Seq), |stack| {
        llt::inverse::inverse(inverse.as_mut(), matrix.as_ref(), Par::Seq, stack)
    });
    Some(Mat::from_fn(size, size, |a, b| inverse[(a.max(b), a.min(b))]))
}

/// Orthonormal columns that span those of a matrix with at least as many rows.
pub(crate) fn orthonormalise(mut matrix: Mat<f64>) -> Mat<f64> {
    let (rows, columns) = matrix.shape();
    let block = qr::recommended_block_size::<f64>(rows, columns);
    let (mut factors, mut basis) = (Mat::zeros(block, columns), Mat::identity(rows, columns));
    with_stack(qr::qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default()), |stack| {
        qr::qr_in_place(matrix.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default())
    });
    let size = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(
        rows, block, columns,
    );
    with_stack(size, |stack| {
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            matrix.as_ref(),
            factors.as_ref(),
            Conj::No,
            basis.as_mut(),
            Par::Seq,
            stack,
        )
    });
    basis
}

/// The eigenvalues of a symmetric matrix, in increasing order, and its eigenvectors.
pub(crate) fn eigen(matrix: MatRef<'_, f64>) -> Option<(Diag<f64>, Mat<f64>)> {
    let size = matrix.nrows();
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    let scratch = evd::self_adjoint_evd_scratch::<f64>(
        size,
        evd::ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    with_stack(scratch, |stack| {
        evd::self_adjoint_evd(
            matrix,
            values.as_mut(),
            Some(vectors.as_mut()),
            Par::Seq,
            stack,
            Default::default(),
        )
    })
    .ok()?;
    Some((values, vectors))
}

/// The left and the right singular vectors of a square matrix.
pub(crate) fn singular_vectors(matrix: MatRef<'_, f64>) -> Option<[Mat<f64>; 2]> {
    let (size, thin) = (matrix.nrows(), svd::ComputeSvdVectors::Thin);
    let (mut left, mut values, mut right) =
        (Mat::zeros(size, size), Diag::zeros(size), Mat::zeros(size, size));
    with_stack(svd::svd_scratch::<f64>(size, size, thin, thin, Par::Seq, Default::default()), |stack| {
        svd::svd(
            matrix,
            values.as_mut(),
            Some(left.as_mut()),
            Some(right.as_mut()),
            Par::Seq,
            stack,
            Default::default(),
        )
    })
    .ok()?;
    Some([left, right])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_match_the_shorthands() {
        let tall = Mat::from_fn(90, 40, |row, column| {
            ((row * row + 7 * column * column + row * column) as f64).sin()
        });
        let gram = tall.transpose() * &tall;
        assert!((inverse(gram.clone()).unwrap() * &gram - Mat::<f64>::identity(40, 40)).norm_max() < 1e-9);
        assert!((orthonormalise(tall.clone()) - tall.qr().compute_thin_Q()).norm_max() < 1e-12);
        let (values, vectors) = eigen(gram.as_ref()).unwrap();
        assert!((&vectors * values * vectors.transpose() - &gram).norm_max() < 1e-10);
        let ([left, right], svd) =
            (singular_vectors(tall.subrows(0, 40)).unwrap(), tall.subrows(0, 40).svd().unwrap());
        assert!((left * right.transpose() - svd.U() * svd.V().transpose()).norm_max() < 1e-9);
    }
}
