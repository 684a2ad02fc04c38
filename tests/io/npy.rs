use cibp::io::npy::{self, Array, NpyError};
use cibp::io::{FileError, SizeLimit};
use cibp::prelude::*;
use rand::seq::IndexedRandom;

use crate::scratch::Scratch;

fn with_header(text: &str, data: &[u8]) -> Scratch {
    let length = u16::try_from(text.len()).unwrap().to_le_bytes();
    Scratch::holding([b"\x93NUMPY\x01\x00", &length[..], text.as_bytes(), data].concat())
}

fn file(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Scratch {
    with_header(&format!("{{'descr': {dtype}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n"), data)
}

fn read(dtype: &str, shape: &str, data: &[u8]) -> Result<Array, NpyError> {
    npy::read(file(dtype, "False", shape, data))
}

#[test]
fn every_numeric_type_opens_in_both_byte_orders() {
    let cases: [(&str, &[u8], f64); 12] = [
        ("b1", &[1], 1.0),
        ("u1", &[200], 200.0),
        ("i1", &[200], -56.0),
        ("u2", &40_000_u16.to_le_bytes(), 40_000.0),
        ("i2", &(-300_i16).to_le_bytes(), -300.0),
        ("u4", &3_000_000_000_u32.to_le_bytes(), 3e9),
        ("i4", &(-70_000_i32).to_le_bytes(), -70_000.0),
        ("u8", &(1_u64 << 63).to_le_bytes(), 2_f64.powi(63)),
        ("i8", &(-5_000_000_000_i64).to_le_bytes(), -5e9),
        ("f2", &[0x00, 0xbe], -1.5),
        ("f4", &0.375_f32.to_le_bytes(), 0.375),
        ("f8", &0.1_f64.to_le_bytes(), 0.1),
    ];
    for (code, little, expected) in cases {
        let big: Vec<u8> = little.iter().rev().copied().collect();
        for (order, data) in [('<', little), ('>', &big)] {
            let array = read(&format!("'{order}{code}'"), "(1,)", data).unwrap();
            assert_eq!((array.values[0], array.is_bytes), (expected, code == "u1"), "{order}{code}");
        }
    }
}

#[test]
fn a_stack_of_images_is_flattened_row_major_from_either_order() {
    let pixel = |image: u8, y: u8, x: u8| 100 * image + 10 * y + x;
    let c_order: Vec<u8> = (0..24).map(|i| pixel(i / 12, i / 4 % 3, i % 4)).collect();
    let fortran_order: Vec<u8> = (0..24).map(|i| pixel(i % 2, i / 2 % 3, i / 6)).collect();
    let expected = DMatrix::from_row_iterator(2, 12, c_order.iter().map(|&value| f64::from(value)));
    for (fortran, data) in [("False", &c_order), ("True", &fortran_order)] {
        let array = npy::read(file("'|u1'", fortran, "(2, 3, 4)", data)).unwrap();
        assert_eq!((&array.values, array.shape), (&expected, vec![2, 3, 4]));
    }
}

#[test]
fn scalars_vectors_and_empty_arrays_open() {
    for (shape, data, expected) in [
        ("()", &[7][..], (1, 1)),
        ("(3,)", &[1, 2, 3], (3, 1)),
        ("(0, 4)", &[], (0, 4)),
        ("(4, 0)", &[], (4, 0)),
    ] {
        for fortran in ["False", "True"] {
            assert_eq!(npy::read(file("'|u1'", fortran, shape, data)).unwrap().values.shape(), expected);
        }
    }
}

#[test]
fn tall_and_wide_matrices_survive_a_round_trip() {
    for (rows, columns) in [(30_011, 7), (3, 70_001), (1, 1)] {
        let matrix = DMatrix::from_fn(rows, columns, |row, column| row as f64 - column as f64 * 1e-6);
        let scratch = Scratch::empty();
        npy::write_matrix(&scratch, &matrix).unwrap();
        assert!(npy::read(&scratch).unwrap().values == matrix, "{rows} by {columns}");
    }
}

#[test]
fn values_are_written_in_c_order_and_must_fill_the_shape() {
    let scratch = Scratch::empty();
    npy::write(&scratch, &[1, 2], [f64::NAN, 2.0]).unwrap();
    assert!(scratch.bytes().ends_with(&[f64::NAN.to_ne_bytes(), 2_f64.to_ne_bytes()].concat()));
    for (shape, count) in [([2, 2], 3), ([2, 2], usize::MAX), ([usize::MAX, 2], 1)] {
        let result = npy::write(&scratch, &shape, std::iter::repeat_n(0.0, count));
        assert!(matches!(result, Err(NpyError::ShapeMismatch { .. })));
        assert_eq!(npy::read(&scratch).unwrap().shape, [1, 2]);
    }
}

#[test]
fn a_header_from_python_2_opens() {
    assert_eq!(read("'|u1'", "(2L, 1L)", &[4, 5]).unwrap().values, DMatrix::from_vec(2, 1, vec![4.0, 5.0]));
}

#[test]
fn a_huge_claim_is_refused_before_allocating() {
    for shape in ["(1000000000, 1000000)", "(1000000000000000, 0)"] {
        assert!(matches!(read("'<f8'", shape, &[]), Err(NpyError::File(FileError::TooLarge { .. }))));
    }
    assert!(matches!(read("'<f8'", "(1000000, 1000)", &[]), Err(NpyError::WrongLength { found: 0, .. })));
    assert!(matches!(read("'<f8'", "(4294967296, 4294967296)", &[]), Err(NpyError::BadHeader { .. })));
    let long_header = Scratch::holding(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{");
    assert!(matches!(npy::read(long_header), Err(NpyError::BadHeader { .. })));
}

#[test]
fn the_limit_counts_memory_and_can_be_moved() {
    let scratch = file("'|u1'", "False", "(2, 2)", &[0; 4]);
    assert!(npy::read_with_limit(&scratch, SizeLimit { bytes: 32 }).is_ok());
    let refusal = npy::read_with_limit(&scratch, SizeLimit { bytes: 31 });
    assert!(matches!(refusal, Err(NpyError::File(FileError::TooLarge { bytes: 32, limit: 31, .. }))));
}

#[test]
fn other_types_are_refused_as_such() {
    for dtype in ["'<c16'", "'<U3'", "'|O'", "'<f16'", "'<M8[D]'", "[('a', '<f8')]"] {
        assert!(matches!(read(dtype, "(1,)", &[0; 16]), Err(NpyError::UnsupportedType { .. })), "{dtype}");
    }
}

#[test]
fn cut_padded_foreign_and_absent_files_are_errors() {
    let whole = file("'<i2'", "False", "(2, 2)", &[0; 8]).bytes();
    for length in 0..whole.len() {
        assert!(npy::read(Scratch::holding(&whole[..length])).is_err(), "{length} bytes");
    }
    assert!(matches!(
        read("'<i2'", "(2,)", &[0; 5]),
        Err(NpyError::WrongLength { expected: 4, found: 5, .. })
    ));
    assert!(matches!(npy::read(Scratch::holding("a,b\n1,2\n3,4\n")), Err(NpyError::NotNpy { .. })));
    assert!(npy::read("no-such-file.npy").unwrap_err().to_string().contains("no-such-file.npy"));
}

#[test]
fn nested_brackets_do_not_stall_the_header_parser() {
    for bracket in ["(", "[", "{"] {
        let scratch = with_header(&format!("{{'shape': {}", bracket.repeat(5_000)), &[]);
        assert!(matches!(npy::read(scratch), Err(NpyError::BadHeader { .. })));
    }
}

#[test]
fn a_mutated_file_is_refused_or_has_a_value_for_each_place_in_its_shape() {
    let pieces =
        ["0", "1", "8", "4294967296", "-", "L", "(", ")", "[", ",", "'", " ", ">", "f", "b", "S", "#", "\\"];
    let (mut rng, mut accepted) = (StdRng::seed_from_u64(1), 0);
    for _ in 0..5_000 {
        let order = ["True", "False"].choose(&mut rng).unwrap();
        let mut text = format!("{{'descr': '<i2', 'fortran_order': {order}, 'shape': (2, 1, 3), }}\n");
        for _ in 0..rng.random_range(1..3) {
            let at = rng.random_range(0..text.len());
            text.replace_range(at..at + rng.random_range(0..2), pieces.choose(&mut rng).unwrap());
        }
        if let Ok(array) = npy::read(with_header(&text, &vec![7; *[12, 12, 0].choose(&mut rng).unwrap()])) {
            assert_eq!(array.values.len(), array.shape.iter().product::<usize>(), "{text}");
            accepted += 1;
        }
    }
    assert!(accepted > 20, "only {accepted} files were read");
}
