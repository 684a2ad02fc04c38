//! Matrices and structures as plain values.

use cibp::prior::{BinaryMatrix, CascadingIbp, Edge, Limits, PriorError, Structure};
use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::support::{matrices, rng, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn edits_match_those_of_a_dense_matrix(mut matrix in matrices(), row: prop::sample::Index) {
        let dense = matrix.to_dense().unwrap();
        prop_assert_eq!(&BinaryMatrix::from_dense(&dense).unwrap(), &matrix);

        let row = row.index(matrix.nrows());
        prop_assert!(matrix.row(row).eq((0..dense.ncols()).filter(|&column| dense[(row, column)] == 1.0)));
        matrix.remove_row(row).unwrap();
        let kept = matrix.remove_empty_columns();
        let dense = dense.remove_row(row);
        prop_assert_eq!(matrix.count_ones() as f64, dense.sum());
        prop_assert!(matrix.columns().all(|ones| !ones.is_empty()));
        prop_assert_eq!(matrix.to_dense().unwrap(), dense.select_columns(&kept));
    }

    #[test]
    fn left_ordering_sorts_columns_as_binary_numbers(mut matrix in matrices()) {
        let dense = matrix.to_dense().unwrap();
        let order = matrix.left_order();
        prop_assert_eq!(matrix.to_dense().unwrap(), dense.select_columns(&order));
        let history = |ones: &[usize]| ones.iter().map(|row| 128 >> row).sum::<u32>();
        prop_assert!(matrix.columns().map(history).is_sorted_by(|a, b| a >= b));
    }

    #[test]
    fn a_structure_agrees_with_its_edges(visible in 1..9_usize, seed: u64) {
        let structure = CascadingIbp::default().draw(visible, &Limits::default(), &mut rng(seed)).unwrap();
        let edges: Vec<Edge> = structure.edges().collect();
        prop_assert!(edges.is_sorted() && edges.len() == structure.edge_count());
        prop_assert_eq!(&Structure::from_edges(visible, edges.iter().rev().copied()).unwrap(), &structure);
        for layer in 0..structure.depth() + 3 {
            for unit in 0..=structure.width(layer) {
                let up = edges.iter().filter(|edge| (edge.layer, edge.child) == (layer, unit));
                prop_assert!(structure.parents(layer, unit).eq(up.map(|edge| edge.parent)));
                let down = edges.iter().filter(|edge| (edge.layer + 1, edge.parent) == (layer, unit));
                prop_assert!(structure.children(layer, unit).eq(down.map(|edge| edge.child)));
            }
        }
    }
}

#[test]
fn invalid_structures_name_their_fault() {
    let edge = |layer, child, parent| Edge { layer, child, parent };
    let first = edge(0, 0, 0);
    let fault = |second| Structure::from_edges(2, [first, second]).unwrap_err();
    assert_eq!(fault(first), PriorError::DuplicateEdge { edge: first });
    assert_eq!(fault(edge(0, 1, usize::MAX)), PriorError::Childless { layer: 1, unit: 1 });
    for (edge, width) in [(edge(0, 2, 0), 2), (edge(1, 1, 0), 1), (edge(usize::MAX, 0, 0), 0)] {
        assert_eq!(fault(edge), PriorError::NoSuchChild { edge, width });
    }
    assert_eq!(Structure::from_edges(0, []), Err(PriorError::NoVisibleUnits));

    let matrix = BinaryMatrix::from_columns(2, [vec![0], vec![]]).unwrap();
    let fault = |visible| Structure::from_matrices(visible, [matrix.clone()]).unwrap_err();
    assert_eq!(fault(2), PriorError::Childless { layer: 1, unit: 1 });
    assert_eq!(fault(3), PriorError::WrongRows { layer: 0, width: 3, rows: 2 });
}

#[test]
fn invalid_matrices_name_their_fault() {
    let dense = DMatrix::from_row_slice(2, 3, &[1.0, 0.0, 0.5, 0.0, 1.0, 1.0]);
    assert_eq!(
        BinaryMatrix::from_dense(&dense),
        Err(PriorError::NotBinary { row: 0, column: 2, value: 0.5 })
    );
    let mut matrix = BinaryMatrix::new(2);
    assert_eq!(matrix.push_column([2]), Err(PriorError::OutOfRange { axis: "row", index: 2, size: 2 }));
    assert_eq!(matrix.set(0, 0, true), Err(PriorError::OutOfRange { axis: "column", index: 0, size: 0 }));
    assert!(matrix.remove_row(2).is_err());
}
